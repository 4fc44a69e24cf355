cases:
  - name: a chunk that fails once is tried again
    inputs: { file: big.log }
    calls:
      source: /data/big.log
      work: /data/big.log.chunks.1
      chunks: [chunk-aaaa, chunk-aaab]
      compress: { results: [chunk-aaaa.gz, { error: no space left }, chunk-aaab.gz] }
      stitch: null
      check: null
      bytes: 1200
    output: { file: /data/big.log.gz, chunks: 2, bytes: 1200 }
  - name: a result that differs fails the job
    inputs: { file: big.log }
    calls:
      source: /data/big.log
      work: /data/big.log.chunks.1
      chunks: [chunk-aaaa]
      compress: chunk-aaaa.gz
      stitch: null
      check: { error: differ }
    error: differ
