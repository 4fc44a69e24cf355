cases:
  - name: each parcel gets a label
    inputs: { parcels: 2 }
    calls:
      http: { results: [{ label: first }, { label: second }] }
    output: [{ labels: [first, second] }]
