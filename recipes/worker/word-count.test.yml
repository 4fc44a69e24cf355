cases:
  - name: gives a count for each text
    inputs: { texts: [one, one two] }
    calls:
      wordcount: { results: [1, 2] }
    output: { counts: [1, 2] }
