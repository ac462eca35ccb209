func.func @main(%x: tensor<Nxf64>, %other: tensor<Nxf64>) -> tensor<Nxf64> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %sorted = "stablehlo.sort"(%other) <{dimension = 0 : i64}> ({
  ^bb0(%a: tensor<f64>, %b: tensor<f64>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f64>, tensor<f64>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<Nxf64>) -> tensor<Nxf64>
  %end:2 = stablehlo.while(%i = %zero, %y = %x) : tensor<i32>, tensor<Nxf64>
  cond {
    %ten = stablehlo.constant dense<10> : tensor<i32>
    %more = stablehlo.compare LT, %i, %ten : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %product = stablehlo.multiply %y, %sorted : tensor<Nxf64>
    stablehlo.return %next, %product : tensor<i32>, tensor<Nxf64>
  }
  return %end#1 : tensor<Nxf64>
}
