# yaml-language-server: $schema=../schema/recipe.schema.json
name: Pipelining
description: >-
  Six sets take 250 ms each to pull, 500 ms to process and 250 ms to push. One after another, that is 6 s.
  The stages overlap, so the waits add up to 3.5 s, and to 2.25 s with --input concurrency=2.
  Run it with --stats to see which stage the others wait for.

inputs:
  - { name: concurrency, label: Sets processed at once, type: integer, default: 1 }

pipeline:
  - label: pull
    pull:
      exec: >-
        for set in 1 2 3 4 5 6; do sleep 0.25; printf '{"set":%d}\n' $set; done
  - label: process
    exec: sleep 0.5; cat
    concurrency: ${concurrency}
  - label: push
    push:
      exec: sleep 0.25
