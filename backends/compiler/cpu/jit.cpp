#include "backends/compiler/cpu/jit.h"

#include <map>
#include <mutex>

#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/EPCDynamicLibrarySearchGenerator.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/Transforms/Scalar.h>

#include "program/error.h"

namespace conformance::compiler::cpu {
namespace {

template <typename Exception = InternalError, typename Value>
Value unwrap(llvm::Expected<Value> result) {
  if (!result) throw Exception("LLVM: " + llvm::toString(result.takeError()));
  return std::forward<Value>(*result);
}

std::unique_ptr<llvm::TargetMachine> create_target_machine(Machine machine) {
  static const llvm::Triple triple = [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    return llvm::Triple(llvm::sys::getProcessTriple());
  }();
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (target == nullptr) throw EnvironmentError("LLVM: " + error);

  // Contraction would round a value differently in each kernel that recomputes it.
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  const auto level =
      machine.effort == Effort::Quick ? llvm::CodeGenOptLevel::None : llvm::CodeGenOptLevel::Less;
  return std::unique_ptr<llvm::TargetMachine>(
      target->createTargetMachine(triple, target_of(machine.instructions).baseline_processor, "",
                                  options, llvm::Reloc::PIC_, llvm::CodeModel::Small, level));
}

/// LLVM's passes from IR to an object file or to assembly. Setting them up costs as much as
/// compiling a small kernel, so one pipeline serves many modules.
class Pipeline {
 public:
  Pipeline(Machine machine, llvm::CodeGenFileType output)
      : target_machine_(create_target_machine(machine)) {
    // Kernels arrive fused and vectorized, which leaves little for LLVM's middle end.
    if (machine.effort == Effort::Optimized) {
      passes_.add(llvm::createSROAPass());
      passes_.add(llvm::createEarlyCSEPass());
      passes_.add(llvm::createLICMPass());
    }
    if (target_machine_->addPassesToEmitFile(passes_, stream_, nullptr, output)) {
      throw EnvironmentError("LLVM cannot emit code for this machine");
    }
  }

  /// The result lasts until the next call.
  llvm::StringRef run(llvm::Module& module) {
    output_.clear();
    module.setTargetTriple(target_machine_->getTargetTriple());
    module.setDataLayout(target_machine_->createDataLayout());
    passes_.run(module);
    return output_;
  }

 private:
  std::unique_ptr<llvm::TargetMachine> target_machine_;
  llvm::SmallString<0> output_;
  llvm::raw_svector_ostream stream_{output_};
  llvm::legacy::PassManager passes_;
};

/// Each module gets a library of its own, so names never clash and its memory can be returned.
class Session {
 public:
  Session()
      : session_(unwrap<EnvironmentError>(llvm::orc::SelfExecutorProcessControl::Create())),
        linker_(session_),
        support_(session_.createBareJITDylib("support")) {
    using Search = llvm::orc::EPCDynamicLibrarySearchGenerator;
    support_.addGenerator(unwrap<EnvironmentError>(Search::Load(session_, CONFORMANCE_SLEEF)));
    support_.addGenerator(unwrap<EnvironmentError>(Search::GetForTargetProcess(session_)));
  }

  LoadedCode load(llvm::Module& module, std::span<const std::string> names, Machine machine) {
    const std::scoped_lock lock(mutex_);
    Pipeline& pipeline =
        pipelines_.try_emplace(machine, machine, llvm::CodeGenFileType::ObjectFile).first->second;
    auto object = llvm::MemoryBuffer::getMemBufferCopy(pipeline.run(module));

    llvm::orc::JITDylib& library = session_.createBareJITDylib(std::to_string(++modules_loaded_));
    LoadedCode code{.owner = {&library, [this](llvm::orc::JITDylib* used) { unload(*used); }}};
    library.addToLinkOrder(support_);
    if (llvm::Error error = linker_.add(library, std::move(object))) {
      throw InternalError("LLVM: " + llvm::toString(std::move(error)));
    }
    for (const std::string& name : names) {
      code.functions.push_back(unwrap(session_.lookup({&library}, name)).toPtr<void*>());
    }
    return code;
  }

 private:
  void unload(llvm::orc::JITDylib& library) {
    llvm::cantFail(session_.removeJITDylib(library));
    session_.getSymbolStringPool()->clearDeadEntries();
  }

  std::mutex mutex_;
  std::map<Machine, Pipeline> pipelines_;
  llvm::orc::ExecutionSession session_;
  llvm::orc::ObjectLinkingLayer linker_;
  llvm::orc::JITDylib& support_;
  std::uint64_t modules_loaded_ = 0;
};

}  // namespace

LoadedCode load_module(llvm::Module& module, std::span<const std::string> names, Machine machine) {
  // Never destroyed: static objects may hold code until the process ends.
  static auto* const session = new Session;
  return session->load(module, names, machine);
}

std::string assembly_of(llvm::Module& module, Machine machine) {
  return Pipeline(machine, llvm::CodeGenFileType::AssemblyFile).run(module).str();
}

}  // namespace conformance::compiler::cpu
