conformance_library(reports SOURCES *.cpp */*.cpp PUBLIC program PRIVATE Boost::headers)
conformance_data(markdown/trackers trackers)
conformance_data(html/assets html)
