import { Group } from '@mantine/core';
import { Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { Graph } from '../../../schemas/overview.js';
import { useApi } from '../api/queries.js';
import { Empty, Loaded } from '../components/loaded.js';
import { State } from '../components/states.js';
import { t } from '../i18n/words.js';
import { layOut } from './graph-layout.js';

const [width, height, columnStep, rowStep] = [210, 66, 270, 86];

function Drawing({ graph, job }: { graph: Graph; job: string }): ReactNode {
  const places = layOut(graph);
  const cornerOf = (key: string): { left: number; top: number } => {
    const { column = 0, row = 0 } = places.get(key) ?? {};
    return { left: column * columnStep, top: row * rowStep };
  };
  const corners = graph.jobs.map(({ key }) => cornerOf(key));
  const size = {
    width: Math.max(...corners.map(({ left }) => left)) + width,
    height: Math.max(...corners.map(({ top }) => top)) + height,
  };
  const arrows = graph.links.map(({ parent, child }) => {
    const [from, to] = [cornerOf(parent), cornerOf(child)];
    const [x, y, endY] = [from.left + width, from.top + height / 2, to.top + height / 2];
    const turn = x + columnStep - width;
    return `M${x} ${y}C${turn - 20} ${y} ${x + 10} ${endY} ${turn - 10} ${endY}H${to.left - 2}m-6 -5l6 5l-6 5`;
  });
  const inWords = graph.links.map((link) => t('{child} waits for {parent}', link)).join('; ');
  return (
    <div style={{ overflowX: 'auto' }}>
      <div className="graph" style={size}>
        <svg {...size} role="img" aria-label={inWords}>
          <path d={arrows.join('')} />
        </svg>
        {graph.jobs.map(({ key, state, latest }) => (
          <div key={key} className="card" aria-current={key === job} style={{ ...cornerOf(key), width, height }}>
            {state === 'missing' ? (
              <span>{key}</span>
            ) : (
              <Link href={`/jobs/${key}/graph`} title={key}>
                {key}
              </Link>
            )}
            <Group gap={4} wrap="nowrap">
              {(state !== 'active' || !latest) && <State of={state} />}
              {latest && <State of={latest.state} />}
            </Group>
          </div>
        ))}
      </div>
      {graph.more && <p className="quiet">{t('The graph goes on beyond these jobs.')}</p>}
    </div>
  );
}

export function DependencyGraph({ job }: { job: string }): ReactNode {
  return (
    <Loaded query={useApi<Graph>(`/jobs/${job}/graph`)}>
      {(graph) =>
        graph.links.length > 0 ? (
          <Drawing graph={graph} job={job} />
        ) : (
          <Empty icon={Workflow} title={t('It waits for no job, and none waits for it')} />
        )
      }
    </Loaded>
  );
}
