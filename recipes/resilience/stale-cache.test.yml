cases:
  - name: the rates are loaded
    calls:
      rates: { EUR: 0.9 }
    output: [{ rates: { EUR: 0.9 } }]
  - name: with nothing in the cache, a failure is a failure
    calls:
      rates: { error: try again, status: 503 }
    error: try again
