// Calls the definitions in docs/c.md, with enough work to be shared among threads.
#include <stdio.h>
#include <stdlib.h>
#include <tenfold/c_api.h>

tenfold_status run_on_openmp(const tenfold_plan* plan, tenfold_args args);

int main(void) {
  const int32_t one = 1;
  int64_t total = 0;
  const tenfold_view in = {
      .data = (void*)&one, .dtype = TENFOLD_INT32, .rank = 1, .shape = {1 << 20}, .strided = 1};
  const tenfold_view out = {.data = &total, .dtype = TENFOLD_INT64};

  tenfold_plan* plan;
  tenfold_status status = tenfold_plan_create(&plan);
  if (!status)
    status = tenfold_plan_reduce(plan, TENFOLD_SUM, &in, &out, NULL, TENFOLD_ALL_AXES, NULL);
  tenfold_args args = {.size = sizeof args, .in = &in, .out = &out};
  args.workspace_bytes = tenfold_plan_workspace_bytes(plan);
  args.workspace = malloc(args.workspace_bytes);
  if (!status) status = run_on_openmp(plan, args);

  if (status) fprintf(stderr, "%s\n", tenfold_last_error());
  free(args.workspace);
  tenfold_plan_destroy(plan);
  return status || total != in.shape[0];
}
