# Awkward shapes, each run by ck_profiler on every instance that accepts it.
#
#   quick          what the small set has too, with exact data
#   standard       every other type, layout and dimension, with exact data
#   comprehensive  all of those again with real numbers, against the naive kernel
#   full           on a GPU, tensors of more than 2^31 elements

# Single elements, vectors, primes, whole tiles, and either side of a tile's edge. Multiples of four take the
# vector loads, and the rest go element by element. 300 leaves gaps.
set(gemm_shapes
  "--m 1 --n 1 --k 1" "--m 1 --n 131 --k 3" "--m 67 --n 1 --k 19 --layout-c column" "--m 3 --n 5 --k 257"
  "--m 128 --n 128 --k 32" "--m 127 --n 129 --k 17" "--m 132 --n 68 --k 52 --layout-c column"
  "--m 60 --n 140 --k 36 --stride-a 300 --stride-b 300 --stride-c 300"
  "--m 64 --n 8 --k 20 --stride-a 301 --stride-b 300 --stride-c 301")
set(conv2d_shapes
  "--input 1x1 --filter 1 --c 1 --k 1"
  "--input 9x7 --filter 3 --c 3 --k 5 --pad 1 --batch 3"
  "--input 12x13 --filter 3x2 --c 8 --k 12 --groups 3 --stride 2x3 --pad 1x0 --pad-after 2x1 --batch 2"
  "--input 11x10 --filter 2x3 --c 4 --k 4 --dilation 3x2 --stride 1x2 --pad 4"
  "--input 7x7 --filter 3 --c 1 --k 2 --groups 5 --stride 4 --dilation 2"
  "--input 5x3 --filter 1 --c 132 --k 136")
set(conv3d_shapes
  "--input 3x5x4 --filter 3x1x2 --c 3 --k 2 --groups 2 --pad 1 --batch 2"
  "--input 6x5x7 --filter 2x3x2 --c 4 --k 8 --groups 2 --stride 2x1x3 --dilation 1x2x2 --pad 0x2x1 --pad-after 1 --batch 2")
# For backward data, with pixels enough that it goes by residue class. Classes of unequal size; classes that no tap
# reaches; a dilation that shares a factor with the stride, and one that does not; a stride longer than the input;
# padding wider than the filter; and more tiles than the classes take in one turn.
set(strided2d_shapes
  "--input 15x13 --filter 3 --c 8 --k 12 --stride 2 --pad 1 --batch 3"
  "--input 14x15 --filter 1 --c 68 --k 20 --stride 2 --batch 3"
  "--input 19x17 --filter 5x4 --c 3 --k 5 --groups 2 --stride 4x3 --dilation 2 --pad 3x0 --pad-after 0x5 --batch 4"
  "--input 3x40 --filter 2x7 --c 4 --k 4 --stride 5x2 --dilation 1x3 --pad 6x2 --batch 5"
  "--input 12x12 --filter 2 --c 4 --k 8 --groups 17 --stride 2x1")
set(strided3d_shapes
  "--input 7x8x9 --filter 3x1x4 --c 4 --k 8 --groups 2 --stride 2x2x3 --dilation 1x1x2 --pad 1x0x2 --batch 2"
  "--input 9x5x8 --filter 3x3x2 --c 5 --k 3 --stride 2x1x4 --dilation 2x1x3 --pad 0x1x3 --batch 3")

# An input of 2,281,701,376 elements, and matrices of 2,152,960,000. Then the same with the output as the large one.
set(large_input "--batch 34 --input 1024x1024 --filter 3 --pad 1 --stride 2 --groups 2 --c 32 --k 8")
set(large_output "--batch 34 --input 16x256x256 --filter 2x1x2 --pad-after 1x0x1 --groups 2 --c 4 --k 32")
set(large_problems
  "gemm --m 46400 --n 46400 --k 8" "gemm --m 46400 --n 8 --k 46400" "streamk-gemm --m 8 --n 46400 --k 46400"
  "batched-gemm --m 1024 --n 1024 --k 8 --batches 2053")
foreach(conv IN ITEMS "${large_input}" "${large_output}")
  list(APPEND large_problems
    "conv-forward ${conv}" "conv-backward-data ${conv}" "conv-backward-weight ${conv} --split-k 256")
endforeach()

function(add_profiler_test platform program tier problem options)
  string(REGEX REPLACE "[ -]+" "_" name "${platform} ${tier} ${problem}")
  separate_arguments(arguments UNIX_COMMAND "${problem} ${options} --repeat 0 --large-tensors --matrix-cores")
  add_test(NAME ${name} COMMAND ${program} ${arguments})
  set_tests_properties(${name} PROPERTIES LABELS "${tier};${platform}" TIMEOUT 600)
  # Several of these at once do not fit in a GPU's memory.
  if(tier STREQUAL "full")
    set_tests_properties(${name} PROPERTIES RESOURCE_LOCK gpu_memory)
  endif()
endfunction()

function(add_problem platform program in_small_set problem)
  if(in_small_set)
    add_profiler_test(${platform} ${program} quick "${problem}" "--verify 1 --data integers")
  elseif(CK_KERNELS_FULL_SET)
    add_profiler_test(${platform} ${program} standard "${problem}" "--verify 1 --data integers")
  else()
    return()
  endif()
  add_profiler_test(${platform} ${program} comprehensive "${problem}" "--verify 2")
endfunction()

function(add_gemm_tests platform program type)
  foreach(layouts IN ITEMS "row row" "row column" "column row" "column column")
    string(REGEX REPLACE "(.*) (.*)" "--type ${type} --layout-a \\1 --layout-b \\2" kind "${layouts}")
    string(COMPARE EQUAL "${type}" f32 plain_is_small)
    string(COMPARE EQUAL "${type} ${layouts}" "f32 row row" rest_are_small)
    foreach(shape IN LISTS gemm_shapes)
      add_problem(${platform} ${program} ${plain_is_small} "gemm ${kind} ${shape}")
      foreach(operation IN ITEMS "batched-gemm --batches 3" "streamk-gemm --workgroups 4" "streamk-gemm --workgroups 1000")
        add_problem(${platform} ${program} ${rest_are_small} "${operation} ${kind} ${shape}")
      endforeach()
    endforeach()
  endforeach()
endfunction()

function(add_shape_tests platform program)
  foreach(type IN ITEMS f32 f16 bf16)
    add_gemm_tests(${platform} ${program} ${type})
    foreach(dimensions IN ITEMS 2d 3d)
      string(COMPARE EQUAL "${type} ${dimensions}" "f32 2d" small)
      foreach(shape IN LISTS conv${dimensions}_shapes)
        foreach(direction IN ITEMS forward backward-data backward-weight "backward-weight --split-k 3")
          add_problem(${platform} ${program} ${small} "conv-${direction} --type ${type} ${shape}")
        endforeach()
      endforeach()
      foreach(shape IN LISTS strided${dimensions}_shapes)
        add_problem(${platform} ${program} ${small} "conv-backward-data --type ${type} ${shape}")
      endforeach()
    endforeach()
    if(platform STREQUAL "gpu" AND CK_KERNELS_FULL_SET)
      foreach(problem IN LISTS large_problems)
        add_profiler_test(${platform} ${program} full "${problem} --type ${type}" "--verify 2 --data integers")
      endforeach()
    endif()
  endforeach()
endfunction()
