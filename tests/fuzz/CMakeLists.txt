file(GLOB fuzz_sources CONFIGURE_DEPENDS *.c)
add_executable(fuzz_test ${fuzz_sources})
target_link_libraries(fuzz_test yoke_core)

function(add_fuzz_test name seed count)
  add_test(NAME fuzz_${name} COMMAND fuzz_test --seed ${seed} --count ${count} ${ARGN})
endfunction()

add_fuzz_test(cpu 1 200 --device=cpu)
add_fuzz_test(cpu_unfused 1001 25 --device=cpu --clustering=none)
add_fuzz_test(opencl_grid 2001 25 --device=opencl --opencl-loops=grid)
add_fuzz_test(opencl_simd 3001 25 --device=opencl --opencl-loops=simd)
add_fuzz_test(random_placement 4001 25 --device=cpu,opencl --placement=random:1)
set_tests_properties(fuzz_opencl_grid fuzz_opencl_simd PROPERTIES LABELS slow)
