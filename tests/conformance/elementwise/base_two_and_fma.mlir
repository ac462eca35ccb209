// exp2 and log2 are exact at powers of two, subnormal ones included.
func.func @exp2() {
  %whole = stablehlo.constant dense<[0.0, 3.0, 127.0, -149.0, 128.0, -200.0, 0xFF800000]> : tensor<7xf32>
  %powers = stablehlo.exp2 %whole : tensor<7xf32>
  check.expect_eq_const %powers,
      dense<[1.0, 8.0, 0x7F000000, 0x00000001, 0x7F800000, 0.0, 0.0]> : tensor<7xf32>
  %x = stablehlo.constant dense<[0.5, -1.25]> : tensor<2xf64>
  %y = stablehlo.exp2 %x : tensor<2xf64>
  %wanted = stablehlo.constant dense<[1.4142135623730951, 0.42044820762685725]> : tensor<2xf64>
  check.expect_close %y, %wanted, max_ulp_difference = 2 : tensor<2xf64>, tensor<2xf64>
  %z = stablehlo.constant dense<(1.0, 2.0)> : tensor<complex<f32>>
  %w = stablehlo.exp2 %z : tensor<complex<f32>>
  check.expect_almost_eq_const %w, dense<(0.36691395, 1.96605548)> : tensor<complex<f32>>
  func.return
}

// -----

func.func @log2() {
  %powers = stablehlo.constant dense<[1.0, 8.0, 0x7F000000, 0x00000001, 0x7F800000, 0.0]> : tensor<6xf32>
  %whole = stablehlo.log2 %powers : tensor<6xf32>
  check.expect_eq_const %whole,
      dense<[0.0, 3.0, 127.0, -149.0, 0x7F800000, 0xFF800000]> : tensor<6xf32>
  %x = stablehlo.constant dense<[10.0, 0.9]> : tensor<2xf64>
  %y = stablehlo.log2 %x : tensor<2xf64>
  %wanted = stablehlo.constant dense<[3.321928094887362, -0.15200309344504997]> : tensor<2xf64>
  check.expect_close %y, %wanted, max_ulp_difference = 2 : tensor<2xf64>, tensor<2xf64>
  %z = stablehlo.constant dense<(0.0, 4.0)> : tensor<complex<f32>>
  %w = stablehlo.log2 %z : tensor<complex<f32>>
  check.expect_almost_eq_const %w, dense<(2.0, 2.26618007)> : tensor<complex<f32>>
  func.return
}

// -----

// (2^k + 1)(2^k - 1) - 2^2k is -1, and would be 0 if the product were rounded.
func.func @fma() {
  %a = stablehlo.constant dense<[8193.0, 0x7F000000]> : tensor<2xf32>
  %b = stablehlo.constant dense<[8191.0, 2.0]> : tensor<2xf32>
  %c = stablehlo.constant dense<[-67108864.0, 0xFF000000]> : tensor<2xf32>
  %single = stablehlo.fma %a, %b, %c : tensor<2xf32>
  check.expect_eq_const %single, dense<[-1.0, 0x7F000000]> : tensor<2xf32>
  %d = stablehlo.constant dense<1073741825.0> : tensor<f64>
  %e = stablehlo.constant dense<1073741823.0> : tensor<f64>
  %f = stablehlo.constant dense<-1152921504606846976.0> : tensor<f64>
  %double = stablehlo.fma %d, %e, %f : tensor<f64>
  check.expect_eq_const %double, dense<-1.0> : tensor<f64>
  %g = stablehlo.constant dense<33.0> : tensor<bf16>
  %h = stablehlo.constant dense<31.0> : tensor<bf16>
  %i = stablehlo.constant dense<-1024.0> : tensor<bf16>
  %narrow = stablehlo.fma %g, %h, %i : tensor<bf16>
  check.expect_eq_const %narrow, dense<-1.0> : tensor<bf16>
  func.return
}
