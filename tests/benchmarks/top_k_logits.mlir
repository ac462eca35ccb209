// Written by benchmarks/export.py.
// tolerance: 0 0
// input: normal 0 1
module @jit__lambda attributes {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} {
  func.func public @main(%arg0: tensor<32x50257xf32>) -> (tensor<32x50xf32> {jax.result_info = "result[0]"}, tensor<32x50xi32> {jax.result_info = "result[1]"}) {
    %values, %indices = chlo.top_k(%arg0, k = 50) : tensor<32x50257xf32> -> (tensor<32x50xf32>, tensor<32x50xi32>)
    return %values, %indices : tensor<32x50xf32>, tensor<32x50xi32>
  }
}
