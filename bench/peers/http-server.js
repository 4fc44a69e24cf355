// Answers every request at once, and tells at /count how many records it has taken since it was last asked.
// /data/PATH gives the data set of that name.
import { createReadStream } from 'node:fs';
import { createServer } from 'node:http';
import { basename } from 'node:path';

let count = 0;
const server = createServer((request, response) => {
  if (request.url === '/count') {
    response.end(`${count}\n`);
    count = 0;
  } else if (request.url.startsWith('/data/')) {
    createReadStream(basename(request.url)).pipe(response);
  } else {
    count++;
    request.resume().on('end', () => response.end());
  }
});
server.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${server.address().port}`));
