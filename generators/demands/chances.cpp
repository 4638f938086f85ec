#include "generators/demands/chances.h"

#include "program/error.h"

namespace conformance {

Ways ways_to(Facility facility) {
  using C = Chance;
  switch (facility) {
    case Facility::Literals: return {{C::Literal}};
    case Facility::Keywords: return {{C::Keyword}};
    case Facility::Broadcasting: return {{C::Broadcast}};
    case Facility::MixedDTypes: return {{C::MixedDType}};
    case Facility::ZeroDim: return {{C::ZeroDim, C::TensorNumber}};
    case Facility::Empty: return {{C::Empty}};
    case Facility::Large: return {{C::HugeSize}};
    case Facility::InPlace: return {{C::InPlace}};
    case Facility::Out: return {{C::Out}};
    case Facility::InputWrites: return {{}, {C::InPlace}};
    case Facility::InputViews: return {{C::Layout}};
    case Facility::LazyBits: return {{C::ConjBit, C::NegBit}};
    case Facility::NumberArguments: return {{C::ScalarArgument}, {C::Literal}};
    case Facility::State: return {{C::State}};
    case Facility::Gradients: return {{C::Backward}};
    case Facility::Errors: return {{C::Invalid}};
    case Facility::RepeatedCalls: return {{C::Repeat}};
    case Facility::DynamicSizes: return {{C::Dynamic, C::Resize, C::MarkSize}, {C::Repeat}};
    case Facility::OtherSteps: return {{C::Inference, C::MutateBeforeBackward, C::SwitchGradMode}};
    case Facility::OverlappingInputs: return {{C::Overlap}};
    case Facility::ControlFlow: return {{C::ControlFlow, C::Autocast, C::InferenceMode}};
    case Facility::Cond: return {{C::Cond}};
    case Facility::WhileLoop: return {{C::WhileLoop}};
    case Facility::Scan: return {{C::Scan}};
    case Facility::AssociativeScan: return {{C::AssociativeScan}};
    case Facility::Map: return {{C::Map}};
    case Facility::FlexAttention: return {{C::FlexAttention}};
    case Facility::Checkpoint: return {{C::Checkpoint}};
    case Facility::AutogradFunction: return {{C::AutogradFunction}};
    case Facility::CustomOp: return {{C::CustomOp, C::MutatingOp}};
    case Facility::Vmap: return {{C::Vmap}};
    case Facility::Derivative: return {{C::Derivative}};
    case Facility::InnerBackward: return {{C::InnerBackward}};
    case Facility::Aliases: return {{}, {C::Overlap, C::InPlace}};
    case Facility::Strides: return {};
  }
  throw InternalError("not a facility");
}

}  // namespace conformance
