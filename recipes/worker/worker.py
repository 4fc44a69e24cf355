#!/usr/bin/env python3
"""A worker for the type `wordcount`, as docs/task-protocol.md describes one. Needs pika.

Usage: AMQP_URL=amqp://host worker.py NODE

It suits short tasks: it cannot be cancelled, and holds each message until its task is done.
"""
import json
import os
import sys

import pika

VERSION = 1
TYPES = {"wordcount": lambda request: len(request["options"]["text"].split())}


def perform(task):
    if task["version"] != VERSION:
        return failure("version", f"this worker knows format {VERSION}")
    if task["type"] not in TYPES:
        return failure("not-allowed", f"the worker does not allow the type \"{task['type']}\"")
    try:
        return {"event": "result", "result": TYPES[task["type"]](task["request"])}
    except Exception as error:
        return failure("throw", str(error), transient=True)


def failure(code, message, transient=False):
    return {"event": "error", "error": {"code": code, "message": message, "transient": transient}}


def on_task(channel, delivery, properties, body):
    task = json.loads(body)

    def report(fields):
        message = json.dumps({"version": VERSION, "id": task["id"], **fields})
        channel.basic_publish("", properties.reply_to, message, mandatory=True)

    try:
        if delivery.redelivered:
            report({"event": "returned"})
        else:
            report({"event": "started"})
            report(perform(task))
    except pika.exceptions.UnroutableError:
        pass  # Its coordinator has gone, so nobody wants the result.
    # Only after the broker has confirmed the report: a crash then repeats the task instead of losing it.
    channel.basic_ack(delivery.delivery_tag)


def main(node):
    queue = f"pipeline.tasks.{node}"
    channel = pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])).channel()
    channel.confirm_delivery()
    channel.queue_declare(queue, durable=True)
    channel.basic_qos(prefetch_count=1)
    channel.basic_consume(queue, on_task)
    channel.start_consuming()


if __name__ == "__main__":
    main(sys.argv[1])
