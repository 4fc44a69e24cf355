# python3 recipes/worker/worker.py words &
# pipeline run recipes/worker/word-count.yml
name: Count words in Python
handlers:
  # This only names the type. A step with a node never loads the file here.
  wordcount: ./worker.py
inputs:
  - { name: texts, default: [one, one two, one two three] }
tasks:
  - name: counts
    each: ${texts}
    concurrency: 4
    iteratee: { type: wordcount, text: "${item}", node: words }
outputs:
  counts: ${counts}
