// Writes pipeline.schema.json from the schema that pipeline files are checked against.
import { writeFileSync } from 'node:fs';
import { pipelineSchema } from '../src/pipeline-file/schema.ts';

writeFileSync(new URL('pipeline.schema.json', import.meta.url), `${JSON.stringify(pipelineSchema, null, 2)}\n`);
