conformance_library(reports SOURCES *.cpp */*.cpp PUBLIC program PRIVATE Boost::headers)
conformance_data(html/assets html)
