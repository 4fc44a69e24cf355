import { rootCertificates } from 'node:tls';
import { type ChannelModel, type ConfirmChannel, connect } from 'amqplib';
import { CANCELLED, type Cancel } from '../../core/cancel.ts';
import { causeOf, codeOf, Failure, UsageError } from '../../core/errors.ts';
import { rememberSecret } from '../../core/secrets.ts';
import { say } from '../../core/stderr.ts';
import { outageDelay, pause, rest } from '../../core/wait.ts';
import { isUntrusted, readCertificates } from '../authorities.ts';
import { gatherWrites } from './gather-writes.ts';

const CONNECT_TIMEOUT = 5000;
const CLOSE_TIMEOUT = 2000;
const HEARTBEAT_SECONDS = '30';

/** Connections that the broker does not read, during a memory or disk alarm. */
const blocked = new WeakSet<object>();

/** The reply codes that we tell apart. */
export const enum Reply {
  AccessRefused = 403,
  NotFound = 404,

  PreconditionFailed = 406,
}

export function replyOf(error: unknown): number | undefined {
  const code: unknown = codeOf(error);
  return typeof code === 'number' ? code : undefined;
}

/** The broker's own words in an error of amqplib's. */
export function brokerWords(error: unknown): string {
  return /with message "(?:\w+ - )?(.*)"$/s.exec(causeOf(error))?.[1] ?? causeOf(error);
}

export function isAckDeadline(error: unknown): boolean {
  return /acknowledgement.*timed out/.test(causeOf(error));
}

/** A queue whose node is stopping or starting is reported as not found, though it will be back. */
function isAway(error: unknown): boolean {
  return /is down or inaccessible|stopped by supervisor|due to timeout/.test(causeOf(error));
}

/** One connection to a broker, which is opened again when it is lost. */
export class Broker {
  /** For messages: without credentials. */
  readonly name: string;
  isBlocked = false;
  private readonly url: URL;
  private current: Promise<ChannelModel> | undefined;
  private hasConnected = false;
  private isKnown = false;
  private isClosing = false;

  constructor(
    url: string | undefined,
    private readonly cacert: string | undefined,
    /** Ends the waiting for a broker that has gone. */
    private readonly giveUp: Cancel,
  ) {
    const parsed = URL.parse(url ?? (process.env.AMQP_URL || 'amqp://localhost'));
    if (!parsed || !/^amqps?:$/.test(parsed.protocol))
      throw new UsageError('the broker must be a URL such as amqp://user:password@host:5672/vhost.');
    if (parsed.password !== 'guest') rememberSecret(parsed.password);
    if (!parsed.searchParams.has('heartbeat')) parsed.searchParams.set('heartbeat', HEARTBEAT_SECONDS);
    this.url = parsed;
    this.name = `${parsed.protocol}//${parsed.host}${parsed.pathname}`;
  }

  /** Another connection to a broker that this one has reached, and so worth waiting for. */
  twin(): Broker {
    const twin = new Broker(this.url.href, this.cacert, this.giveUp);
    twin.isKnown = true;
    return twin;
  }

  /** The first attempt fails at once. Later ones go on, with backoff, until the broker is back. */
  connection(): Promise<ChannelModel> {
    this.current ??= this.open().catch((error) => {
      this.current = undefined;
      throw error;
    });
    return this.current;
  }

  async channel(): Promise<ConfirmChannel> {
    for (let tries = 0; ; tries++) {
      const connection = await this.connection();
      try {
        // Its errors reach whoever waits on it. Unheard, they would end the process.
        return (await connection.createConfirmChannel()).on('error', () => {});
      } catch {
        await pause(outageDelay(tries), this.giveUp);
      }
    }
  }

  /** Runs something that the broker may refuse by closing the channel. It is repeated if the connection is lost. */
  async probe<T>(action: (channel: ConfirmChannel) => Promise<T>): Promise<T> {
    for (let tries = 0; ; tries++) {
      const channel = await this.channel();
      try {
        return await action(channel);
      } catch (error) {
        const isRefusal = replyOf(error) !== undefined && !isAway(error);
        if (error instanceof Failure || isRefusal || tries > 20) throw error;
        await pause(outageDelay(tries), this.giveUp);
      } finally {
        await closeQuietly(channel);
      }
    }
  }

  /** Expects the connection to end, so that its loss is not reported. */
  async closeAfter<T>(action: (channel: ConfirmChannel) => Promise<T>): Promise<T> {
    const channel = await this.channel();
    this.isClosing = true;
    return action(channel).finally(() => this.close());
  }

  /** Channels must be closed first, or their queued acks are dropped. */
  async close(): Promise<void> {
    this.isClosing = true;
    const { current } = this;
    this.current = undefined;
    await Promise.race([current?.then(closeQuietly, () => {}), rest(CLOSE_TIMEOUT)]);
  }

  private async open(): Promise<ChannelModel> {
    const options = {
      noDelay: true,
      timeout: CONNECT_TIMEOUT,
      ca: this.cacert ? [...rootCertificates, readCertificates(this.cacert)] : undefined,
      clientProperties: { connection_name: 'pipeline' },
    };
    for (let tries = 0; ; tries++) {
      if (this.isClosing) throw CANCELLED;
      try {
        const connection = await this.giveUp.race(connect(this.url.href, options));
        if (this.hasConnected) say(`connected to ${this.name} again.`);
        this.hasConnected = true;
        this.watch(connection);
        gatherWrites(connection);
        return connection;
      } catch (error) {
        if (error instanceof Failure) throw error;
        if (!(this.hasConnected || this.isKnown) || /ACCESS.REFUSED/.test(causeOf(error))) throw this.explain(error);
        await pause(outageDelay(tries), this.giveUp);
      }
    }
  }

  private watch(connection: ChannelModel): void {
    connection.on('error', () => {});
    connection.on('blocked', (reason) => {
      this.isBlocked = true;
      blocked.add(connection.connection);
      say(`${this.name} takes no messages for now (${reason}). Waiting.`);
    });
    connection.on('unblocked', () => {
      this.isBlocked = false;
      blocked.delete(connection.connection);
      say(`${this.name} takes messages again.`);
    });
    connection.on('close', (error) => {
      this.current = undefined;
      this.isBlocked = false;
      if (!this.isClosing)
        say(`lost the connection to ${this.name} (${brokerWords(error ?? 'closed')}). Reconnecting.`);
    });
  }

  private explain(error: unknown): Failure {
    const cause = causeOf(error);
    let message = `cannot reach a broker at ${this.name}: ${cause}. Start RabbitMQ, or name yours with --url or $AMQP_URL.`;
    if (/ACCESS.REFUSED/.test(cause))
      message = `${this.name} refused the login. Check the user and the password in the URL.`;
    else if (/ConnectionOpenOk|NOT.ALLOWED/.test(cause))
      message = `${this.name} refused the virtual host. Check the path in the URL, and the user's permissions.`;
    else if (isUntrusted(codeOf(error)))
      message = `cannot trust ${this.name}: ${cause}. For a private authority, add --cacert FILE.`;
    return new Failure('broker', message, { fatal: true });
  }
}

/** Closing what is already closed, or dies meanwhile, is fine. A blocked connection would not answer. */
export function closeQuietly(open: {
  connection: object;
  close(): Promise<void>;
  once(event: 'close', listener: () => void): unknown;
}): Promise<void> {
  return new Promise((resolve) => {
    if (blocked.has(open.connection)) resolve();
    open.once('close', resolve);
    Promise.resolve()
      .then(() => open.close())
      .then(resolve, () => resolve());
  });
}
