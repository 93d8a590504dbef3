import { StatementError } from '../../core/errors.ts';
import type { Named } from '../../core/expression.ts';
import { pipelineLabel } from '../../core/pipeline-label.ts';
import { booksOf, orFault } from '../audit/books.ts';
import type { Mentioned } from '../pipelines.ts';
import type { StageContext } from '../stages/execute.ts';
import { diagnose } from './diagnosis.ts';
import { explainFile } from './file.ts';
import type { Finding } from './finding.ts';
import { operatorsOf } from './operators.ts';

const COLUMNS = ['level', 'subject', 'finding', 'statement'];

/** Shows a pipeline's operators, and then why it is or is not moving. With a file, only why that has or has not loaded. */
export async function explain(pipeline: Mentioned, file: Named | undefined, context: StageContext): Promise<void> {
  const { engine, show } = context;
  const entry = engine.pipelines.get(pipeline);
  if (file && entry.hasPartitions) throw new StatementError(`Pipeline ${entry.name} reads no files.`, file.at);
  const showFindings = (findings: readonly Finding[]): Promise<void> => {
    const rows = findings.map(({ level, subject, text, statement = null }) => [level, subject, text, statement]);
    return show({ columns: COLUMNS, chunks: [rows] });
  };

  const [graph, fault = ''] = await orFault(engine.pipelines.planner.planStored(entry));
  if (!graph) {
    if (!file) await show(operatorsOf(engine, entry, undefined));
    const statement = `EXPORT PIPELINE ${pipelineLabel(entry)}`;
    return showFindings([{ level: 'problem', subject: 'definition', text: fault, statement }]);
  }
  const subject = { engine, entry, graph };
  const all = await booksOf(subject);
  if (file) return showFindings(await explainFile(subject, all, file.name));
  await show(operatorsOf(engine, entry, all.books[0]?.survey?.label));
  await showFindings(diagnose(subject, all));
}
