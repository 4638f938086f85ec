conformance_library(reports SOURCES *.cpp */*.cpp PUBLIC program)
conformance_data(html/assets html)
