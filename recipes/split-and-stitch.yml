# Compresses FILE to FILE.gz in chunks, and checks the result. Joined gzip files are one gzip file.
#
# On this machine:  pipeline run recipes/split-and-stitch.yml --input file=big.log --local
# On workers:       pipeline worker --node compress --allow exec      (each must see the file's folder)
#                   pipeline run recipes/split-and-stitch.yml --input file=big.log
name: Split and stitch
inputs:
  - { name: file, label: The file to compress, required: true }
  - { name: chunkBytes, type: integer, default: 16777216 }
  - { name: atOnce, label: Chunks in flight, type: integer, default: 8 }
  # Commands run in the recipe's folder, but a relative file is meant from where you are.
  - { name: folder, default: "${$env.PWD ?? '.'}" }
tasks:
  - name: source
    exec: cd ${folder} && realpath -- ${file}
    result: text

  - name: work
    exec: |
      if [ -e ${source}.gz ]; then echo ${source}.gz already exists >&2; exit 1; fi
      test -f ${source} || { echo ${source} is not a file >&2; exit 1; }
      mktemp -d ${source}.chunks.XXXXXX

  - name: chunks
    exec: |
      # An empty file is one empty chunk.
      touch ${work}/chunk-aaaa
      split -a 4 -b ${chunkBytes} ${source} ${work}/chunk- && ls ${work}
    result: lines

  - name: parts
    each: ${chunks}
    concurrency: ${atOnce}
    iteratee:
      label: compress
      # A killed worker's command may still be running, so each attempt writes a file of its own.
      exec: |
        cd ${work} && attempt=$(mktemp attempt.XXXXXX) &&
        gzip -n < ${item} > "$attempt" && mv "$attempt" ${item}.gz && echo ${item}.gz
      node: compress
      retry: 2
      timeout: 10min

  - label: stitch
    exec: [sh, -c, 'cd "$0" && cat "$@" > whole.gz', "${work}", "${parts}"]

  - label: check
    exec: gzip -dc < ${work}/whole.gz | cmp - ${source}

  # Not under finalize: a job that failed needs its chunks when it is resumed.
  - name: bytes
    exec: mv ${work}/whole.gz ${source}.gz && rm -r ${work} && wc -c < ${source}.gz
outputs:
  file: ${source}.gz
  chunks: ${parts.length}
  bytes: ${bytes}
