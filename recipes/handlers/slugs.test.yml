cases:
  - name: gives a slug for each title, in order
    inputs: { titles: [One, Two words] }
    calls:
      slug: { results: [one, two-words] }
    output: { slugs: [one, two-words] }
  - name: a title that the handler refuses fails the job
    inputs: { titles: ["?"] }
    calls:
      slug: { error: has no letters or digits }
    error: has no letters
