#include "corpus/store/migrations.h"

#include <fmt/format.h>

namespace conformance {
namespace {

constexpr const char* tables_of_version_1 = R"(
  CREATE TABLE settings(name TEXT PRIMARY KEY, value TEXT NOT NULL);
  CREATE TABLE streams(stream TEXT PRIMARY KEY, next_case INTEGER NOT NULL);
  CREATE TABLE unfinished(stream TEXT, case_index INTEGER, taken INTEGER NOT NULL,
                          PRIMARY KEY(stream, case_index));
  CREATE TABLE suspects(row INTEGER PRIMARY KEY, target TEXT NOT NULL, cause TEXT, finding TEXT,
                        hits INTEGER NOT NULL, operators INTEGER NOT NULL,
                        taken INTEGER NOT NULL DEFAULT 0, record TEXT NOT NULL,
                        key TEXT NOT NULL UNIQUE DEFAULT (hex(randomblob(8))));
  CREATE TABLE adopted(key TEXT PRIMARY KEY);
  CREATE TABLE findings(id TEXT PRIMARY KEY, record TEXT NOT NULL, status TEXT NOT NULL,
                        status_run TEXT NOT NULL, status_time INTEGER NOT NULL);
  CREATE TABLE causes(cause TEXT PRIMARY KEY, finding TEXT NOT NULL REFERENCES findings);
  CREATE TABLE sightings(finding TEXT REFERENCES findings, target TEXT, run TEXT,
                         hits INTEGER NOT NULL, time INTEGER NOT NULL,
                         PRIMARY KEY(finding, target, run));
  CREATE TABLE replays(finding TEXT REFERENCES findings, release TEXT, result TEXT NOT NULL,
                       time INTEGER NOT NULL, PRIMARY KEY(finding, release));
  CREATE TABLE runs(id TEXT PRIMARY KEY, began INTEGER NOT NULL);
  CREATE TABLE samples(run TEXT REFERENCES runs, seconds REAL, cases INTEGER NOT NULL,
                       findings INTEGER NOT NULL, PRIMARY KEY(run, seconds));
  CREATE TABLE passes(run TEXT REFERENCES runs, backend TEXT, op TEXT, dtype TEXT,
                      count INTEGER NOT NULL, PRIMARY KEY(run, backend, op, dtype)) WITHOUT ROWID;
)";

constexpr const char* tables_of_version_2 = R"(
  CREATE TABLE marks(finding TEXT PRIMARY KEY REFERENCES findings, mark TEXT NOT NULL,
                     label TEXT NOT NULL, time INTEGER NOT NULL);
  CREATE TABLE duplicates(finding TEXT REFERENCES findings, program TEXT,
                          PRIMARY KEY(finding, program));
  CREATE TABLE results(run TEXT REFERENCES runs, backend TEXT, verdict TEXT, reason TEXT,
                       count INTEGER NOT NULL, PRIMARY KEY(run, backend, verdict, reason));
  CREATE TABLE environments(backend TEXT, environment TEXT, PRIMARY KEY(backend, environment));
  ALTER TABLE suspects ADD COLUMN severity INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE suspects ADD COLUMN known INTEGER NOT NULL DEFAULT 0;
)";

/// A record of version 1 left the rules for its report to the back end's name, had a primitive's
/// name for a culprit, and had at most one other name.
constexpr const char* records_of_version_2 = R"(
  UPDATE {0} SET record = json_set(record, '$.rules', json_object(
    'tracker', iif(record ->> 'backend' GLOB 'dynamo:*:*', '', 'pytorch'),
    'torch_compile', json_object(record ->> 'backend', replace(record ->> 'backend', 'dynamo:', '')),
    'settings', json_object(
      'dynamic', '',
      'fullgraph', '',
      'capture_dynamic_output_shape_ops', 'torch._dynamo.config.capture_dynamic_output_shape_ops',
      'capture_scalar_outputs', 'torch._dynamo.config.capture_scalar_outputs',
      'specialize_float', 'torch._dynamo.config.specialize_float',
      'activation_memory_budget', 'torch._functorch.config.activation_memory_budget',
      'enable_complex_wrapper', 'torch._functorch.config.enable_complex_wrapper',
      'view_replay_for_aliased_outputs', 'torch._functorch.config.view_replay_for_aliased_outputs',
      'cpp.enable_tiling_heuristics', 'torch._inductor.config.cpp.enable_tiling_heuristics',
      'cpp.min_chunk_size', 'torch._inductor.config.cpp.min_chunk_size',
      'cpp.simdlen', 'torch._inductor.config.cpp.simdlen',
      'cpp_wrapper', 'torch._inductor.config.cpp_wrapper',
      'freezing', 'torch._inductor.config.freezing',
      'inplace_buffers', 'torch._inductor.config.inplace_buffers',
      'max_fusion_size', 'torch._inductor.config.max_fusion_size',
      'pattern_matcher', 'torch._inductor.config.pattern_matcher',
      'unroll_reductions_threshold', 'torch._inductor.config.unroll_reductions_threshold')))
  WHERE record ->> 'backend' IN ('inductor', 'aot_eager') OR record ->> 'backend' GLOB 'dynamo:*';

  UPDATE {0} SET record = json_set(record, '$.rules', json_object('remark', 'on a simulated GPU'))
  WHERE record ->> 'backend' = 'cuda-sim';

  UPDATE {0} SET record = json_set(record, '$.culprit',
                                   json_object('name', 'primitive ' || (record ->> 'culprit')))
  WHERE record ->> 'culprit' IS NOT NULL;

  UPDATE {0} SET record = json_set(record,
    '$.other_ids', json_array(coalesce(record ->> 'plain_id', record ->> 'id')),
    '$.other_titles', json_array(record ->> 'plain_title'))
  WHERE record ->> 'plain_title' IS NOT NULL;
)";

}  // namespace

std::string migration_from(int version) {
  if (version == 0) return tables_of_version_1;
  return tables_of_version_2 + fmt::format(records_of_version_2, "findings") +
         fmt::format(records_of_version_2, "suspects");
}

}  // namespace conformance
