#include "oracles/envelope/kernel_table.h"

#include <gtest/gtest.h>

#include "program/catalogue.h"

namespace conformance::envelope {
namespace {

TEST(KernelTable, ListsNoKernelThatTheCatalogueNames) {
  // The table is joined with the catalogue at its first use, which throws at a name in both.
  EXPECT_NO_THROW(kernel_traits("_softmax", false));
  EXPECT_EQ(kernel_traits("_softmax", false).arithmetic, Arithmetic::Conditioned);
}

TEST(KernelTable, FindsARowByTheNameOfItsKernel) {
  ASSERT_TRUE(find_operator("addmv")->kernel);
  EXPECT_EQ(kernel_traits("addmv", false).terms, Terms::Products);
  EXPECT_EQ(kernel_traits("linalg_vector_norm", false).arithmetic, Arithmetic::Conditioned);
  EXPECT_TRUE(kernel_traits("fill", false).ignores_self);
}

TEST(KernelTable, IsCautiousAboutARowThatSaysNothing) {
  ASSERT_FALSE(find_operator("erfinv")->kernel);
  EXPECT_EQ(kernel_traits("erfinv", true).arithmetic, Arithmetic::Composite);
  EXPECT_EQ(kernel_traits("erfinv", true).reach, Reach::Element);
  EXPECT_EQ(kernel_traits("erfinv", false).reach, Reach::All);
}

}  // namespace
}  // namespace conformance::envelope
