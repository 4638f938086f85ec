# Any library with the CBLAS, the LAPACK or the FFTW interface will do. MKL has all three.
find_library(CBLAS_LIBRARY cblas REQUIRED)
find_library(LAPACK_LIBRARY lapack REQUIRED)
find_library(FFTW_DOUBLE_LIBRARY NAMES mkl_rt fftw3 REQUIRED)
find_library(FFTW_SINGLE_LIBRARY NAMES mkl_rt fftw3f REQUIRED)
find_library(ONEDNN_LIBRARY dnnl REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

if(CONFORMANCE_SANITIZED)
  # That check reads the bytes before a function, and a kernel may begin a page.
  set(calls_kernels -fno-sanitize=function)
endif()
conformance_library(compiler_runtime SOURCES *.cpp OPTIONS -fPIC ${OpenMP_CXX_FLAGS} ${calls_kernels}
  PUBLIC compiler_loops
  PRIVATE OpenMP::OpenMP_CXX ${CBLAS_LIBRARY} ${LAPACK_LIBRARY} ${ONEDNN_LIBRARY}
    ${FFTW_DOUBLE_LIBRARY} ${FFTW_SINGLE_LIBRARY})
