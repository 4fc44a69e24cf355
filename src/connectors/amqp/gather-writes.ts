import type { Socket } from 'node:net';
import type { ChannelModel } from 'amqplib';

/** amqplib makes a system call, and so a packet, of every message. This sends those of one tick together. */
export function gatherWrites({ connection }: ChannelModel): void {
  const { stream: socket } = connection as unknown as { stream: Socket };
  const write = socket.write.bind(socket);
  socket.write = (frame: Uint8Array): boolean => {
    if (socket.writableCorked === 0) {
      socket.cork();
      process.nextTick(() => socket.uncork());
    }
    return write(frame);
  };
}
