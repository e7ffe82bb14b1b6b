// Usage: node scripts/api-types.js [DIR]. Writes the API's types to DIR/schema.d.ts.
import { readFileSync, writeFileSync } from 'node:fs';
import openapiTS, { astToString, COMMENT_HEADER } from 'openapi-typescript';

const folder = process.argv[2] ?? 'src/api';
const document = readFileSync('../openapi/openapi.json');
const types = await openapiTS(document, { defaultNonNullable: false });
writeFileSync(`${folder}/schema.d.ts`, COMMENT_HEADER + astToString(types));
