cases:
  - name: pushes what the middle step made of each set
    inputs: { concurrency: 2 }
    records: [{ set: 1 }, { set: 2 }]
    calls:
      process: { results: [{ done: 1 }, { done: 2 }] }
    sent:
      push: [{ done: 1 }, { done: 2 }]
