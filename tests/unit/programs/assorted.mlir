// Asks for memory in every way: a constant, temporaries, a product's packed factors, a library
// call's scratch, a loop's state, an update in place, and results. All of it is exact.
func.func @main(%x: tensor<64x96xf32>, %w: tensor<96x128xf32>)
    -> (tensor<64x128xf32>, tensor<64x4xi32>, tensor<64x96xf32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %patch = stablehlo.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %product = stablehlo.dot %x, %w : (tensor<64x96xf32>, tensor<96x128xf32>) -> tensor<64x128xf32>
  %end:2 = stablehlo.while(%i = %zero, %y = %product) : tensor<i32>, tensor<64x128xf32> cond {
    %more = stablehlo.compare LT, %i, %three : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %back = stablehlo.reverse %y, dims = [1] : tensor<64x128xf32>
    %sum = stablehlo.add %back, %product : tensor<64x128xf32>
    stablehlo.return %next, %sum : tensor<i32>, tensor<64x128xf32>
  }
  %patched = stablehlo.dynamic_update_slice %end#1, %patch, %one, %three
    : (tensor<64x128xf32>, tensor<2x2xf32>, tensor<i32>, tensor<i32>) -> tensor<64x128xf32>
  %top:2 = chlo.top_k(%patched, k = 4) : tensor<64x128xf32> -> (tensor<64x4xf32>, tensor<64x4xi32>)
  return %patched, %top#1, %x : tensor<64x128xf32>, tensor<64x4xi32>, tensor<64x96xf32>
}
