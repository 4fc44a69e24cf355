cases:
  - name: a small order needs no analysis
    records: [{ id: 1, total: 10 }]
    calls:
      analysis: { error: must not be called }
    output: [{ id: 1, risk: not analysed }]
  - name: a large order is analysed
    records: [{ id: 2, total: 5000 }]
    calls:
      analysis: { risk: high }
    output: [{ id: 2, risk: high }]
