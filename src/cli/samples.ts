/** Files that help and the man pages show. */

export interface Sample {
  title: string;
  text: string;
}

export const STREAM_SAMPLE: Sample = {
  title: 'A recipe with a source',
  text: `inputs:
  - { name: api, required: true }
pipeline:
  - pull: \${api}/orders
    paginate: link
  - filter: total > 100
  - http: \${api}/customers/\${customer_id}
    as: customer
    concurrency: 10
    retry: 3
  - push: large-orders.csv`,
};

export const JOB_SAMPLE: Sample = {
  title: 'A job',
  text: `tasks:
  - { name: logs, exec: ls *.log, result: lines }
  - each: \${logs}
    concurrency: 4
    iteratee:
      exec: gzip \${item}
outputs:
  packed: \${logs.length}`,
};

export const TEST_SAMPLE: Sample = {
  title: 'A test file',
  text: `cases:
  - name: keeps large orders, with their customer
    inputs: { api: "https://api.test" }
    records: [{ total: 50, customer_id: 1 }, { total: 250, customer_id: 2 }]
    calls:
      customer: { name: Acme }
    output: [{ total: 250, customer_id: 2, customer: { name: Acme } }]`,
};
