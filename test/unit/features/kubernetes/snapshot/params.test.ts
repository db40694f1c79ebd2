import { expect, it } from 'vitest';
import { parse } from '../../../../../schemas/fields.js';
import { snapshotParamsSchema } from '../../../../../shared/features/kubernetes/snapshot/params.js';

const token = `\${secret:TOKEN}`;
const direct = { name: 'a', server: 'https://a.example:6443', token };

it.each<[unknown, string]>([
  [undefined, 'clusters.0: is required'],
  [[], 'clusters: must not be empty'],
  [{ name: 'a' }, 'needs exactly one of'],
  [{ ...direct, context: 'a' }, 'needs exactly one of'],
  [[direct, direct], 'must each have their own name'],
  [{ ...direct, token: undefined }, 'token: is required with server'],
  [{ ...direct, token: 'literal' }, 'token: must be a reference'],
  [{ ...direct, token: `literal${token}` }, 'token: must be a reference'],
  [{ ...direct, server: 'http://a.example' }, 'server: must be an https://'],
  [{ ...direct, server: 'https://user:literal@a.example' }, 'server: must be an https://'],
  [{ ...direct, ca: 'certificates/ca.pem' }, 'a path is not read'],
  [{ ...direct, namespaces: ['../secrets'] }, 'must be the name of a namespace'],
  [{ ...direct, namespaces: [] }, 'namespaces: must not be empty'],
  [{ name: 'a', context: 'a', token }, 'token: goes only with server'],
  [{ name: 'a', context: 'a', kubeconfig: 'config' }, 'kubeconfig: is not a known field'],
])('refuses the clusters %j', (clusters, message) => {
  const save = () => parse(snapshotParamsSchema, { clusters });
  expect(save).toThrow(message);
  expect(save).not.toThrow('literal');
});

it('takes each way to a cluster', () => {
  const clusters = [
    { ...direct, ca: btoa('-----BEGIN CERTIFICATE-----') },
    { name: 'b', server: `\${secret:SERVER}`, token, ca: `\${secret:CA}` },
    { name: 'c', context: 'arn:aws:eks:eu-west-1:1:cluster/c' },
    { name: 'd', serviceAccount: true },
  ];
  expect(parse(snapshotParamsSchema, { clusters })).toEqual({ clusters });
});
