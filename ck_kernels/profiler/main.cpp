// ck_profiler: lists, verifies and times the instances for a problem.
#include <stdio.h>
#include <string.h>

#include <exception>

#include "profile.hpp"

using namespace ck_kernels::profiler;

static void print_usage(FILE* to) {
    fputs("Usage: ck_profiler OPERATION OPTIONS\n\n", to);
    for (const Command* command : Command::all()) fprintf(to, "  %-22s%s\n", command->name, command->usage);
    fputs(R"(
GEMM: --m M --n N --k K [--layout-a row|column] [--layout-b ...] [--layout-c ...]
      [--stride-a S] [--stride-b S] [--stride-c S]
CONV: --input [Dx]HxW --filter [Zx]YxX --c C --k K [--batch N] [--groups G]
      [--stride S] [--dilation D] [--pad P] [--pad-after P]
      C and K are channels in each group. S, D and P are one number, or one for each dimension.

Every operation takes:
  --type f32|f16|bf16
  --verify 0|1|2          0: off. 1: against the host. 2: against a naive kernel, compared on the GPU.
  --data uniform|integers With integers, the result must be exact.
  --repeat R              The timed runs after the first, 10 by default. 0 times the first.
  --list                  Only say which instances accept the problem.
  --large-tensors         Run the 64-bit instances even where 32 bits are enough.
  --matrix-cores          Offer the MFMA instances too.

The exit status is 1 for a wrong result, and 2 for any other failure.
)",
          to);
}

int main(int count, char** words) {
    for (int i = 1; i < count; ++i) {
        if (strcmp(words[i], "--help") == 0 || strcmp(words[i], "-h") == 0) return print_usage(stdout), 0;
    }
    for (const Command* command : Command::all()) {
        if (count < 2 || strcmp(words[1], command->name) != 0) continue;
        try {
            Options options(words + 2, words + count);
            return command->run(options) ? 0 : 1;
        } catch (const std::exception& error) {
            fprintf(stderr, "ck_profiler: %s\n", error.what());
            return 2;
        }
    }
    if (count > 1) fprintf(stderr, "ck_profiler: there is no operation '%s'\n\n", words[1]);
    print_usage(stderr);
    return 2;
}
