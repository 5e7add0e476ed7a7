// A text classifier as an engine would serve it. Loading plans three nodes and sizes one workspace
// for all of them. Serving a batch then allocates nothing, and survives a bad request.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <tenfold/c_api.h>

#define TRY(call)                            \
  do {                                       \
    const tenfold_status status = (call);    \
    if (status != TENFOLD_OK) return status; \
  } while (0)

enum { BATCH = 2, LENGTH = 4, WIDTH = 4, CLASSES = 3 };
enum { PAD, RAIN, WIND, GOAL, MATCH, SOUP, BREAD, WORDS };
enum { POOL, SCORE, DECIDE, NODES };

static const char* const kClassNames[CLASSES] = {"weather", "sport", "food"};

static float embeddings[WORDS][WIDTH] = {
    [RAIN] = {2, 0, 0, 1},  [WIND] = {2, 0, 0, -1}, [GOAL] = {0, 2, 0, 0},
    [MATCH] = {1, 2, 0, 0}, [SOUP] = {0, 0, 2, 1},  [BREAD] = {0, 0, 1, -1}};
static float class_weights[CLASSES][WIDTH] = {{2, 0, 0, 0.5f}, {0, 2, 0, 0}, {0, 0, 2, 0}};

typedef struct {
  tenfold_plan* plans[NODES];
  tenfold_args args[NODES];
  void* workspace;

  // The graph's tensors, and their memory.
  tenfold_view table, tokens, pooled, pooled_3d, weights, logits, answers[3];
  float pooled_data[BATCH][WIDTH], logit_data[BATCH][CLASSES];
  int32_t best[BATCH];
  float top[BATCH], log_total[BATCH];
} Model;

static void describe_tensors(Model* m) {
  const tenfold_dtype real = TENFOLD_FLOAT32;
  m->table = (tenfold_view){.data = embeddings, .dtype = real, .rank = 2, .shape = {WORDS, WIDTH}};
  m->weights =
      (tenfold_view){.data = class_weights, .dtype = real, .rank = 2, .shape = {CLASSES, WIDTH}};
  // Planning needs no data. Each request brings its own.
  m->tokens = (tenfold_view){.dtype = TENFOLD_INT32, .rank = 2, .shape = {BATCH, LENGTH}};
  m->pooled =
      (tenfold_view){.data = m->pooled_data, .dtype = real, .rank = 2, .shape = {BATCH, WIDTH}};
  // The same memory, with an axis along which to broadcast against the classes.
  m->pooled_3d =
      (tenfold_view){.data = m->pooled_data, .dtype = real, .rank = 3, .shape = {BATCH, 1, WIDTH}};
  m->logits =
      (tenfold_view){.data = m->logit_data, .dtype = real, .rank = 2, .shape = {BATCH, CLASSES}};
  m->answers[0] =
      (tenfold_view){.data = m->best, .dtype = TENFOLD_INT32, .rank = 1, .shape = {BATCH}};
  m->answers[1] = (tenfold_view){.data = m->top, .dtype = real, .rank = 1, .shape = {BATCH}};
  m->answers[2] = (tenfold_view){.data = m->log_total, .dtype = real, .rank = 1, .shape = {BATCH}};
}

static tenfold_status plan_nodes(Model* m) {
  const int64_t last_axis = -1;
  for (int node = 0; node < NODES; ++node) TRY(tenfold_plan_create(&m->plans[node]));

  // The mean of each sentence's embeddings, without its padding.
  const tenfold_embedding_bag_options bag = {
      .size = sizeof bag, .has_padding_index = 1, .padding_index = PAD};
  TRY(tenfold_plan_embedding_bag(m->plans[POOL], TENFOLD_MEAN, &m->table, &m->tokens, &m->pooled,
                                 &bag));
  m->args[POOL] = (tenfold_args){.in = &m->table, .indices = &m->tokens, .out = &m->pooled};

  TRY(tenfold_plan_sum_product(m->plans[SCORE], &m->pooled_3d, &m->weights, &m->logits, &last_axis,
                               1, NULL));
  m->args[SCORE] = (tenfold_args){.in = &m->pooled_3d, .other = &m->weights, .out = &m->logits};

  // The winner, and all that its softmax probability needs.
  const tenfold_op ops[] = {TENFOLD_ARGMAX, TENFOLD_MAX, TENFOLD_LOGSUMEXP};
  TRY(tenfold_plan_stats(m->plans[DECIDE], ops, 3, &m->logits, m->answers, &last_axis, 1, NULL));
  m->args[DECIDE] = (tenfold_args){.in = &m->logits, .out = m->answers, .out_count = 3};
  return TENFOLD_OK;
}

// The nodes run one after another, so the largest workspace serves them all.
static int share_workspace(Model* m) {
  size_t bytes = 0;
  for (int node = 0; node < NODES; ++node) {
    const size_t needed = tenfold_plan_workspace_bytes(m->plans[node]);
    if (needed > bytes) bytes = needed;
  }
  m->workspace = malloc(bytes);
  for (int node = 0; node < NODES; ++node) {
    m->args[node].size = sizeof(tenfold_args);
    m->args[node].workspace = m->workspace;
    m->args[node].workspace_bytes = bytes;
  }
  return bytes == 0 || m->workspace != NULL;
}

static tenfold_status serve(Model* m, int32_t tokens[BATCH][LENGTH]) {
  m->tokens.data = tokens;
  for (int node = 0; node < NODES; ++node) TRY(tenfold_run(m->plans[node], &m->args[node]));
  for (int i = 0; i < BATCH; ++i) {
    const float probability = expf(m->top[i] - m->log_total[i]);
    printf("sentence %d: %s, %.0f%%\n", i, kClassNames[m->best[i]], 100 * probability);
  }
  return TENFOLD_OK;
}

int main(void) {
  int32_t requests[][BATCH][LENGTH] = {{{RAIN, WIND}, {GOAL, MATCH, RAIN, GOAL}},
                                       {{SOUP, BREAD}, {RAIN, MATCH, SOUP}},
                                       {{RAIN}, {GOAL, 9}}};  // there is no word 9
  static Model model;
  describe_tensors(&model);
  int loaded = 0;
  if (plan_nodes(&model) != TENFOLD_OK) {
    fprintf(stderr, "cannot plan: %s\n", tenfold_last_error());
  } else if (!share_workspace(&model)) {
    perror("cannot allocate the workspace");
  } else {
    loaded = 1;
    for (size_t i = 0; i < sizeof requests / sizeof *requests; ++i) {
      if (serve(&model, requests[i]) != TENFOLD_OK) printf("refused: %s\n", tenfold_last_error());
    }
  }

  for (int node = 0; node < NODES; ++node) tenfold_plan_destroy(model.plans[node]);
  free(model.workspace);
  return loaded ? EXIT_SUCCESS : EXIT_FAILURE;
}
