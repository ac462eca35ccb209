// The approximate functions, against values computed to higher precision and then rounded.

func.func @elementary_f32() {
  %x = stablehlo.constant dense<[-9.5, -0.001, 0.75, 30.0]> : tensor<4xf32>
  %positive = stablehlo.constant dense<[1.0e-20, 0.9375, 3.0, 1.0e+10]> : tensor<4xf32>
  %unit = stablehlo.constant dense<[-0.9375, -0.001, 0.25, 0.625]> : tensor<4xf32>
  %above_one = stablehlo.constant dense<[1.0625, 2.0, 30.0, 1.0e+10]> : tensor<4xf32>
  %rsqrt = stablehlo.rsqrt %positive : tensor<4xf32>
  %rsqrt_wanted = stablehlo.constant dense<[1.0e+10, 1.0327955, 0.57735026, 1.0e-05]>
      : tensor<4xf32>
  check.expect_close %rsqrt, %rsqrt_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %cbrt = stablehlo.cbrt %x : tensor<4xf32>
  %cbrt_wanted = stablehlo.constant dense<[-2.1179118, -0.1, 0.9085603, 3.1072326]> : tensor<4xf32>
  check.expect_close %cbrt, %cbrt_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %exponential = stablehlo.exponential %x : tensor<4xf32>
  %exponential_wanted = stablehlo.constant dense<[7.485183e-05, 0.9990005, 2.117, 1.0686474e+13]>
      : tensor<4xf32>
  check.expect_close %exponential, %exponential_wanted, max_ulp_difference = 4
      : tensor<4xf32>, tensor<4xf32>
  %exponential_minus_one = stablehlo.exponential_minus_one %x : tensor<4xf32>
  %exponential_minus_one_wanted = stablehlo.constant
      dense<[-0.99992514, -0.0009995002, 1.117, 1.0686474e+13]> : tensor<4xf32>
  check.expect_close %exponential_minus_one, %exponential_minus_one_wanted, max_ulp_difference = 4
      : tensor<4xf32>, tensor<4xf32>
  %log = stablehlo.log %positive : tensor<4xf32>
  %log_wanted = stablehlo.constant dense<[-46.0517, -0.06453852, 1.0986123, 23.02585]>
      : tensor<4xf32>
  check.expect_close %log, %log_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %log_plus_one = stablehlo.log_plus_one %unit : tensor<4xf32>
  %log_plus_one_wanted = stablehlo.constant
      dense<[-2.7725887, -0.0010005004, 0.22314355, 0.48550782]> : tensor<4xf32>
  check.expect_close %log_plus_one, %log_plus_one_wanted, max_ulp_difference = 4
      : tensor<4xf32>, tensor<4xf32>
  %logistic = stablehlo.logistic %x : tensor<4xf32>
  %logistic_wanted = stablehlo.constant dense<[7.4846226e-05, 0.49975, 0.6791787, 1.0]>
      : tensor<4xf32>
  check.expect_close %logistic, %logistic_wanted, max_ulp_difference = 4
      : tensor<4xf32>, tensor<4xf32>
  %sine = stablehlo.sine %above_one : tensor<4xf32>
  %sine_wanted = stablehlo.constant dense<[0.8735749, 0.9092974, -0.9880316, -0.48750603]>
      : tensor<4xf32>
  check.expect_close %sine, %sine_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %cosine = stablehlo.cosine %x : tensor<4xf32>
  %cosine_wanted = stablehlo.constant dense<[-0.9971722, 0.9999995, 0.73168886, 0.15425146]>
      : tensor<4xf32>
  check.expect_close %cosine, %cosine_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %tan = stablehlo.tan %x : tensor<4xf32>
  %tan_wanted = stablehlo.constant dense<[-0.07536424, -0.0010000004, 0.93159646, -6.405331]>
      : tensor<4xf32>
  check.expect_close %tan, %tan_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %tanh = stablehlo.tanh %x : tensor<4xf32>
  %tanh_wanted = stablehlo.constant dense<[-1.0, -0.0009999997, 0.63514894, 1.0]> : tensor<4xf32>
  check.expect_close %tanh, %tanh_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %power = stablehlo.power %positive, %unit : tensor<4xf32>
  %power_wanted = stablehlo.constant dense<[5.623413e+18, 1.0000645, 1.316074, 1.7782794e+06]>
      : tensor<4xf32>
  check.expect_close %power, %power_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %atan2 = stablehlo.atan2 %unit, %x : tensor<4xf32>
  %atan2_wanted = stablehlo.constant dense<[-3.043227, -2.3561945, 0.32175055, 0.02083032]>
      : tensor<4xf32>
  check.expect_close %atan2, %atan2_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %acos = chlo.acos %unit : tensor<4xf32> -> tensor<4xf32>
  %acos_wanted = stablehlo.constant dense<[2.7861714, 1.5717963, 1.3181161, 0.8956648]>
      : tensor<4xf32>
  check.expect_close %acos, %acos_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %acosh = chlo.acosh %above_one : tensor<4xf32> -> tensor<4xf32>
  %acosh_wanted = stablehlo.constant dense<[0.35173738, 1.316958, 4.0940666, 23.718998]>
      : tensor<4xf32>
  check.expect_close %acosh, %acosh_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %asin = chlo.asin %unit : tensor<4xf32> -> tensor<4xf32>
  %asin_wanted = stablehlo.constant dense<[-1.2153751, -0.0010000002, 0.25268024, 0.67513156]>
      : tensor<4xf32>
  check.expect_close %asin, %asin_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %asinh = chlo.asinh %x : tensor<4xf32> -> tensor<4xf32>
  %asinh_wanted = stablehlo.constant dense<[-2.9471977, -0.0009999999, 0.6931472, 4.094622]>
      : tensor<4xf32>
  check.expect_close %asinh, %asinh_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %atan = chlo.atan %x : tensor<4xf32> -> tensor<4xf32>
  %atan_wanted = stablehlo.constant dense<[-1.4659194, -0.0009999997, 0.6435011, 1.5374753]>
      : tensor<4xf32>
  check.expect_close %atan, %atan_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %atanh = chlo.atanh %unit : tensor<4xf32> -> tensor<4xf32>
  %atanh_wanted = stablehlo.constant dense<[-1.7169936, -0.0010000004, 0.25541282, 0.73316854]>
      : tensor<4xf32>
  check.expect_close %atanh, %atanh_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %cosh = chlo.cosh %x : tensor<4xf32> -> tensor<4xf32>
  %cosh_wanted = stablehlo.constant dense<[6679.8633, 1.0000005, 1.2946833, 5.343237e+12]>
      : tensor<4xf32>
  check.expect_close %cosh, %cosh_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %sinh = chlo.sinh %x : tensor<4xf32> -> tensor<4xf32>
  %sinh_wanted = stablehlo.constant dense<[-6679.8633, -0.0010000002, 0.8223167, 5.343237e+12]>
      : tensor<4xf32>
  check.expect_close %sinh, %sinh_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  return
}

// -----

func.func @special_f32() {
  %x = stablehlo.constant dense<[-2.25, 0.125, 3.5, 7.0]> : tensor<4xf32>
  %unit = stablehlo.constant dense<[-0.9375, -0.001, 0.25, 0.625]> : tensor<4xf32>
  %order = stablehlo.constant dense<[2.0, 3.0, 2.0, 5.0]> : tensor<4xf32>
  %positive = stablehlo.constant dense<[0.25, 1.0, 3.5, 12.0]> : tensor<4xf32>
  %erf = chlo.erf %x : tensor<4xf32> -> tensor<4xf32>
  %erf_wanted = stablehlo.constant dense<[-0.9985373, 0.1403162, 0.9999993, 1.0]> : tensor<4xf32>
  check.expect_close %erf, %erf_wanted, max_ulp_difference = 4 : tensor<4xf32>, tensor<4xf32>
  %erfc = chlo.erfc %x : tensor<4xf32> -> tensor<4xf32>
  %erfc_wanted = stablehlo.constant dense<[1.9985373, 0.8596838, 7.430984e-07, 4.1838257e-23]>
      : tensor<4xf32>
  check.expect_close %erfc, %erfc_wanted, max_ulp_difference = 8 : tensor<4xf32>, tensor<4xf32>
  %erf_inv = chlo.erf_inv %unit : tensor<4xf32> -> tensor<4xf32>
  %erf_inv_wanted = stablehlo.constant dense<[-1.3171504, -0.0008862272, 0.22531205, 0.62730736]>
      : tensor<4xf32>
  check.expect_close %erf_inv, %erf_inv_wanted, max_ulp_difference = 8
      : tensor<4xf32>, tensor<4xf32>
  %bessel_i1e = chlo.bessel_i1e %x : tensor<4xf32> -> tensor<4xf32>
  %bessel_i1e_wanted = stablehlo.constant dense<[-0.21121661, 0.055263855, 0.18739998, 0.14228924]>
      : tensor<4xf32>
  check.expect_close %bessel_i1e, %bessel_i1e_wanted, max_ulp_difference = 16
      : tensor<4xf32>, tensor<4xf32>
  %lgamma = chlo.lgamma %x : tensor<4xf32> -> tensor<4xf32>
  %lgamma_wanted = stablehlo.constant dense<[0.5555015, 2.0194182, 1.2009736, 6.5792513]>
      : tensor<4xf32>
  check.expect_close %lgamma, %lgamma_wanted, max_ulp_difference = 16 : tensor<4xf32>, tensor<4xf32>
  %digamma = chlo.digamma %x : tensor<4xf32> -> tensor<4xf32>
  %digamma_wanted = stablehlo.constant dense<[4.1585836, -8.388493, 1.1031567, 1.8727844]>
      : tensor<4xf32>
  check.expect_close %digamma, %digamma_wanted, max_ulp_difference = 16
      : tensor<4xf32>, tensor<4xf32>
  %polygamma = chlo.polygamma %order, %positive : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  %polygamma_wanted = stablehlo.constant dense<[-129.32774, 6.4939394, -0.10820405, 0.00011820829]>
      : tensor<4xf32>
  check.expect_close %polygamma, %polygamma_wanted, max_ulp_difference = 32
      : tensor<4xf32>, tensor<4xf32>
  %zeta = chlo.zeta %order, %positive : tensor<4xf32>, tensor<4xf32> -> tensor<4xf32>
  %zeta_wanted = stablehlo.constant dense<[17.197329, 1.2020569, 0.33035776, 1.4204586e-05]>
      : tensor<4xf32>
  check.expect_close %zeta, %zeta_wanted, max_ulp_difference = 16 : tensor<4xf32>, tensor<4xf32>
  return
}

// -----

func.func @elementary_f64() {
  %x = stablehlo.constant dense<[-9.5, -0.001, 0.75, 30.0]> : tensor<4xf64>
  %positive = stablehlo.constant dense<[1.0e-20, 0.9375, 3.0, 10000000000.0]> : tensor<4xf64>
  %unit = stablehlo.constant dense<[-0.9375, -0.001, 0.25, 0.625]> : tensor<4xf64>
  %above_one = stablehlo.constant dense<[1.0625, 2.0, 30.0, 10000000000.0]> : tensor<4xf64>
  %rsqrt = stablehlo.rsqrt %positive : tensor<4xf64>
  %rsqrt_wanted = stablehlo.constant
      dense<[10000000000.0, 1.0327955589886446, 0.5773502691896257, 1.0e-05]> : tensor<4xf64>
  check.expect_close %rsqrt, %rsqrt_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %cbrt = stablehlo.cbrt %x : tensor<4xf64>
  %cbrt_wanted = stablehlo.constant
      dense<[-2.1179117921274466, -0.1, 0.9085602964160698, 3.107232505953859]> : tensor<4xf64>
  check.expect_close %cbrt, %cbrt_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %exponential = stablehlo.exponential %x : tensor<4xf64>
  %exponential_wanted = stablehlo.constant dense<[7.48518298877006e-05, 0.999000499833375,
      2.117000016612675, 10686474581524.463]> : tensor<4xf64>
  check.expect_close %exponential, %exponential_wanted, max_ulp_difference = 4
      : tensor<4xf64>, tensor<4xf64>
  %exponential_minus_one = stablehlo.exponential_minus_one %x : tensor<4xf64>
  %exponential_minus_one_wanted = stablehlo.constant dense<[-0.9999251481701124,
      -0.0009995001666250085, 1.1170000166126746, 10686474581523.463]> : tensor<4xf64>
  check.expect_close %exponential_minus_one, %exponential_minus_one_wanted, max_ulp_difference = 4
      : tensor<4xf64>, tensor<4xf64>
  %log = stablehlo.log %positive : tensor<4xf64>
  %log_wanted = stablehlo.constant dense<[-46.051701859880914, -0.06453852113757118,
      1.0986122886681098, 23.025850929940457]> : tensor<4xf64>
  check.expect_close %log, %log_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %log_plus_one = stablehlo.log_plus_one %unit : tensor<4xf64>
  %log_plus_one_wanted = stablehlo.constant dense<[-2.772588722239781, -0.0010005003335835335,
      0.22314355131420976, 0.4855078157817008]> : tensor<4xf64>
  check.expect_close %log_plus_one, %log_plus_one_wanted, max_ulp_difference = 4
      : tensor<4xf64>, tensor<4xf64>
  %logistic = stablehlo.logistic %x : tensor<4xf64>
  %logistic_wanted = stablehlo.constant dense<[7.484622751061123e-05, 0.4997500000208333,
      0.679178699175393, 0.9999999999999064]> : tensor<4xf64>
  check.expect_close %logistic, %logistic_wanted, max_ulp_difference = 4
      : tensor<4xf64>, tensor<4xf64>
  %sine = stablehlo.sine %above_one : tensor<4xf64>
  %sine_wanted = stablehlo.constant dense<[0.8735749351670711, 0.9092974268256817,
      -0.9880316240928618, -0.4875060250875107]> : tensor<4xf64>
  check.expect_close %sine, %sine_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %cosine = stablehlo.cosine %x : tensor<4xf64>
  %cosine_wanted = stablehlo.constant dense<[-0.9971721561963784, 0.9999995000000417,
      0.7316888688738209, 0.15425144988758405]> : tensor<4xf64>
  check.expect_close %cosine, %cosine_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %tan = stablehlo.tan %x : tensor<4xf64>
  %tan_wanted = stablehlo.constant dense<[-0.07536423875739406, -0.0010000003333334668,
      0.9315964599440725, -6.405331196646276]> : tensor<4xf64>
  check.expect_close %tan, %tan_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %tanh = stablehlo.tanh %x : tensor<4xf64>
  %tanh_wanted = stablehlo.constant
      dense<[-0.9999999887944072, -0.0009999996666668, 0.6351489523872873, 1.0]> : tensor<4xf64>
  check.expect_close %tanh, %tanh_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %power = stablehlo.power %positive, %unit : tensor<4xf64>
  %power_wanted = stablehlo.constant dense<[5.623413251903491e+18, 1.0000645406037927,
      1.3160740129524924, 1778279.410038923]> : tensor<4xf64>
  check.expect_close %power, %power_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %atan2 = stablehlo.atan2 %unit, %x : tensor<4xf64>
  %atan2_wanted = stablehlo.constant dense<[-3.0432269319574243, -2.356194490192345,
      0.3217505543966422, 0.020830320036217084]> : tensor<4xf64>
  check.expect_close %atan2, %atan2_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %acos = chlo.acos %unit : tensor<4xf64> -> tensor<4xf64>
  %acos_wanted = stablehlo.constant dense<[2.7861714518995697, 1.5717963269615634,
      1.318116071652818, 0.895664793857865]> : tensor<4xf64>
  check.expect_close %acos, %acos_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %acosh = chlo.acosh %above_one : tensor<4xf64> -> tensor<4xf64>
  %acosh_wanted = stablehlo.constant dense<[0.3517373900432606, 1.3169578969248168,
      4.0940666686320855, 23.7189981105004]> : tensor<4xf64>
  check.expect_close %acosh, %acosh_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %asin = chlo.asin %unit : tensor<4xf64> -> tensor<4xf64>
  %asin_wanted = stablehlo.constant dense<[-1.2153751251046732, -0.0010000001666667416,
      0.25268025514207865, 0.6751315329370317]> : tensor<4xf64>
  check.expect_close %asin, %asin_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %asinh = chlo.asinh %x : tensor<4xf64> -> tensor<4xf64>
  %asinh_wanted = stablehlo.constant dense<[-2.947197622570033, -0.0009999998333334083,
      0.6931471805599453, 4.09462222433053]> : tensor<4xf64>
  check.expect_close %asinh, %asinh_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %atan = chlo.atan %x : tensor<4xf64> -> tensor<4xf64>
  %atan_wanted = stablehlo.constant dense<[-1.4659193880646628, -0.0009999996666668668,
      0.6435011087932844, 1.5374753309166493]> : tensor<4xf64>
  check.expect_close %atan, %atan_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %atanh = chlo.atanh %unit : tensor<4xf64> -> tensor<4xf64>
  %atanh_wanted = stablehlo.constant dense<[-1.7169936022425731, -0.0010000003333335333,
      0.25541281188299536, 0.7331685343967135]> : tensor<4xf64>
  check.expect_close %atanh, %atanh_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %cosh = chlo.cosh %x : tensor<4xf64> -> tensor<4xf64>
  %cosh_wanted = stablehlo.constant dense<[6679.863452256851, 1.0000005000000416,
      1.2946832846768448, 5343237290762.231]> : tensor<4xf64>
  check.expect_close %cosh, %cosh_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %sinh = chlo.sinh %x : tensor<4xf64> -> tensor<4xf64>
  %sinh_wanted = stablehlo.constant dense<[-6679.863377405021, -0.001000000166666675,
      0.82231673193583, 5343237290762.231]> : tensor<4xf64>
  check.expect_close %sinh, %sinh_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  return
}

// -----

func.func @special_f64() {
  %x = stablehlo.constant dense<[-2.25, 0.125, 3.5, 7.0]> : tensor<4xf64>
  %unit = stablehlo.constant dense<[-0.9375, -0.001, 0.25, 0.625]> : tensor<4xf64>
  %order = stablehlo.constant dense<[2.0, 3.0, 2.0, 5.0]> : tensor<4xf64>
  %positive = stablehlo.constant dense<[0.25, 1.0, 3.5, 12.0]> : tensor<4xf64>
  %erf = chlo.erf %x : tensor<4xf64> -> tensor<4xf64>
  %erf_wanted = stablehlo.constant
      dense<[-0.9985372834133188, 0.1403162048013338, 0.9999992569016276, 1.0]> : tensor<4xf64>
  check.expect_close %erf, %erf_wanted, max_ulp_difference = 4 : tensor<4xf64>, tensor<4xf64>
  %erfc = chlo.erfc %x : tensor<4xf64> -> tensor<4xf64>
  %erfc_wanted = stablehlo.constant dense<[1.9985372834133188, 0.8596837951986662,
      7.430983723414128e-07, 4.183825607779414e-23]> : tensor<4xf64>
  check.expect_close %erfc, %erfc_wanted, max_ulp_difference = 8 : tensor<4xf64>, tensor<4xf64>
  %erf_inv = chlo.erf_inv %unit : tensor<4xf64> -> tensor<4xf64>
  %erf_inv_wanted = stablehlo.constant dense<[-1.3171503349861307, -0.0008862271574665521,
      0.2253120550121781, 0.627307347788559]> : tensor<4xf64>
  check.expect_close %erf_inv, %erf_inv_wanted, max_ulp_difference = 8
      : tensor<4xf64>, tensor<4xf64>
  %bessel_i1e = chlo.bessel_i1e %x : tensor<4xf64> -> tensor<4xf64>
  %bessel_i1e_wanted = stablehlo.constant dense<[-0.21121661600759037, 0.05526385324160324,
      0.18739997660305, 0.14228923470959867]> : tensor<4xf64>
  check.expect_close %bessel_i1e, %bessel_i1e_wanted, max_ulp_difference = 16
      : tensor<4xf64>, tensor<4xf64>
  %lgamma = chlo.lgamma %x : tensor<4xf64> -> tensor<4xf64>
  %lgamma_wanted = stablehlo.constant dense<[0.5555015450206475, 2.0194183575537963,
      1.2009736023470743, 6.579251212010101]> : tensor<4xf64>
  check.expect_close %lgamma, %lgamma_wanted, max_ulp_difference = 16 : tensor<4xf64>, tensor<4xf64>
  %digamma = chlo.digamma %x : tensor<4xf64> -> tensor<4xf64>
  %digamma_wanted = stablehlo.constant dense<[4.158583564657972, -8.388492663295855,
      1.103156640645243, 1.8727843350984672]> : tensor<4xf64>
  check.expect_close %digamma, %digamma_wanted, max_ulp_difference = 16
      : tensor<4xf64>, tensor<4xf64>
  %polygamma = chlo.polygamma %order, %positive : tensor<4xf64>, tensor<4xf64> -> tensor<4xf64>
  %polygamma_wanted = stablehlo.constant dense<[-129.32773993753693, 6.493939402266829,
      -0.1082040516417274, 0.00011820829051081491]> : tensor<4xf64>
  check.expect_close %polygamma, %polygamma_wanted, max_ulp_difference = 32
      : tensor<4xf64>, tensor<4xf64>
  %zeta = chlo.zeta %order, %positive : tensor<4xf64>, tensor<4xf64> -> tensor<4xf64>
  %zeta_wanted = stablehlo.constant dense<[17.19732915450711, 1.2020569031595942,
      0.3303577561002349, 1.4204585445878725e-05]> : tensor<4xf64>
  check.expect_close %zeta, %zeta_wanted, max_ulp_difference = 16 : tensor<4xf64>, tensor<4xf64>
  return
}

// -----

func.func @functions_c64() {
  %z = stablehlo.constant dense<[(0.5, -1.25), (-1.5, 0.75)]> : tensor<2xcomplex<f32>>
  %w = stablehlo.constant dense<[(2.0, 0.5), (-0.25, -1.0)]> : tensor<2xcomplex<f32>>
  %sqrt = stablehlo.sqrt %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %sqrt, dense<[(0.9608046, -0.6504964), (0.2975323, 1.2603672)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %rsqrt = stablehlo.rsqrt %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %rsqrt, dense<[(0.7136678, 0.4831766), (0.177414, -0.7515378)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %cbrt = stablehlo.cbrt %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %cbrt, dense<[(1.0184187, -0.4267003), (0.7453495, 0.9252071)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %exponential = stablehlo.exponential %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %exponential, dense<[(0.5198787, -1.5646111),
      (0.1632619, 0.1520942)]> : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %exponential_minus_one = stablehlo.exponential_minus_one %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %exponential_minus_one, dense<[(-0.4801213, -1.5646111),
      (-0.8367382, 0.1520942)]> : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %log = stablehlo.log %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %log, dense<[(0.2973536, -1.19029), (0.5170369, 2.6779451)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %log_plus_one = stablehlo.log_plus_one %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %log_plus_one, dense<[(0.6691425, -0.6947383),
      (-0.1038197, 2.1587989)]> : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %logistic = stablehlo.logistic %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %logistic, dense<[(0.6805662, -0.3288353), (0.1547971, 0.1105086)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %sine = stablehlo.sine %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %sine, dense<[(0.9053586, -1.4058162), (-1.2914401, 0.0581684)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %cosine = stablehlo.cosine %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %cosine, dense<[(1.6572479, 0.7680009), (0.0915823, 0.8202568)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %tan = stablehlo.tan %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %tan, dense<[(0.1261086, -0.9067248), (-0.1035806, 1.562869)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %tanh = stablehlo.tanh %z : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %tanh, dense<[(1.5839635, -0.8066347), (-0.9881121, 0.0983878)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %power = stablehlo.power %z, %w : tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %power, dense<[(-2.0179393, -2.5941527), (4.7948909, -11.8575029)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %acos = chlo.acos %z : tensor<2xcomplex<f32>> -> tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %acos, dense<[(1.262815, 1.0855765), (2.5950844, -1.1627921)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %acosh = chlo.acosh %z : tensor<2xcomplex<f32>> -> tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %acosh, dense<[(1.0855765, -1.262815), (1.1627921, 2.5950844)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %asin = chlo.asin %z : tensor<2xcomplex<f32>> -> tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %asin, dense<[(0.3079814, -1.0855765), (-1.0242881, 1.1627921)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %asinh = chlo.asinh %z : tensor<2xcomplex<f32>> -> tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %asinh, dense<[(0.8988937, -1.0611857), (-1.2650751, 0.4029108)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %atan = chlo.atan %z : tensor<2xcomplex<f32>> -> tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %atan, dense<[(1.1265564, -0.7083033), (-1.057137, 0.2079333)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %atanh = chlo.atanh %z : tensor<2xcomplex<f32>> -> tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %atanh, dense<[(0.1858945, -0.9425141), (-0.5315996, 1.2251278)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %cosh = chlo.cosh %z : tensor<2xcomplex<f32>> -> tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %cosh, dense<[(0.3555657, -0.4945114), (1.7212319, -1.4513994)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %sinh = chlo.sinh %z : tensor<2xcomplex<f32>> -> tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %sinh, dense<[(0.164313, -1.0700997), (-1.55797, 1.6034936)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  %square = chlo.square %z : tensor<2xcomplex<f32>> -> tensor<2xcomplex<f32>>
  check.expect_almost_eq_const %square, dense<[(-1.3125, -1.25), (1.6875, -2.25)]>
      : tensor<2xcomplex<f32>> {tolerance = 1.0e-05 : f64}
  return
}

// -----

func.func @functions_c128() {
  %z = stablehlo.constant dense<[(0.5, -1.25), (-1.5, 0.75)]> : tensor<2xcomplex<f64>>
  %w = stablehlo.constant dense<[(2.0, 0.5), (-0.25, -1.0)]> : tensor<2xcomplex<f64>>
  %sqrt = stablehlo.sqrt %z : tensor<2xcomplex<f64>>
  check.expect_almost_eq_const %sqrt, dense<[(0.960804663233799, -0.650496426501955),
      (0.297532337002923, 1.260367205048759)]> : tensor<2xcomplex<f64>> {tolerance = 1.0e-13 : f64}
  %exponential = stablehlo.exponential %z : tensor<2xcomplex<f64>>
  check.expect_almost_eq_const %exponential, dense<[(0.519878686008494, -1.564611127498819),
      (0.163261854490639, 0.152094165687384)]> : tensor<2xcomplex<f64>> {tolerance = 1.0e-13 : f64}
  %log = stablehlo.log %z : tensor<2xcomplex<f64>>
  check.expect_almost_eq_const %log, dense<[(0.297353553873346, -1.190289949682532),
      (0.517036883765269, 2.677945044588987)]> : tensor<2xcomplex<f64>> {tolerance = 1.0e-13 : f64}
  %tanh = stablehlo.tanh %z : tensor<2xcomplex<f64>>
  check.expect_almost_eq_const %tanh, dense<[(1.583963548284424, -0.806634698851074),
      (-0.988112100570479, 0.098387819139671)]> : tensor<2xcomplex<f64>> {tolerance = 1.0e-13 : f64}
  %power = stablehlo.power %z, %w : tensor<2xcomplex<f64>>
  check.expect_almost_eq_const %power,
      dense<[(-2.017939228800029, -2.594152682289471), (4.794891053374921, -11.857503350943384)]>
      : tensor<2xcomplex<f64>> {tolerance = 1.0e-13 : f64}
  %asin = chlo.asin %z : tensor<2xcomplex<f64>> -> tensor<2xcomplex<f64>>
  check.expect_almost_eq_const %asin, dense<[(0.307981371572119, -1.085576557720779),
      (-1.024288057203413, 1.162792098163104)]> : tensor<2xcomplex<f64>> {tolerance = 1.0e-13 : f64}
  return
}
