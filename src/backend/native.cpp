#include <llvm/ADT/StringExtras.h>
#include <llvm/ExecutionEngine/Orc/CompileUtils.h>
#include <llvm/ExecutionEngine/Orc/LLJIT.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>

#include <set>
#include <stdexcept>

#include "backend/executable.hpp"
#include "backend/lowering.hpp"

namespace orrery::backend {
namespace {

template <class T>
T checked(llvm::Expected<T> result) {
  if (!result)
    throw std::runtime_error("native code generation failed: " + llvm::toString(result.takeError()));
  return std::move(*result);
}

llvm::orc::JITTargetMachineBuilder describe_target(const std::string& cpu) {
  [[maybe_unused]] static const bool initialised =
      llvm::InitializeNativeTarget() || llvm::InitializeNativeTargetAsmPrinter();
  auto target = checked(llvm::orc::JITTargetMachineBuilder::detectHost());
  if (!cpu.empty()) target.setCPU(cpu).setFeatures("");
  target.getOptions().AllowFPOpFusion = llvm::FPOpFusion::Strict;
  target.setCodeModel(llvm::CodeModel::Small).setRelocationModel(llvm::Reloc::PIC_);
  return target;
}

int width_of(const llvm::MCSubtargetInfo& processor) {
  if (!processor.getTargetTriple().isX86()) return 2;
  return processor.checkFeatures("+avx512f") ? 8 : 4;
}

class NativeCode : public Executable {
 public:
  NativeCode(const ir::Module& source, const std::string& cpu) {
    auto target = describe_target(cpu);
    target.setCodeGenOptLevel(llvm::CodeGenOptLevel::Less);
    const auto machine = checked(target.createTargetMachine());
    width_ = width_of(*machine->getMCSubtargetInfo());
    llvm::LLVMContext context;
    context.setDiscardValueNames(true);
    llvm::Module module("orrery", context);
    module.setDataLayout(machine->createDataLayout());

    auto* type =
        llvm::FunctionType::get(llvm::Type::getVoidTy(context), {llvm::PointerType::get(context, 0)}, false);
    std::vector<llvm::Function*> functions;
    for (std::size_t i = 0; i < source.functions.size(); ++i) {
      functions.push_back(llvm::Function::Create(type, llvm::Function::ExternalLinkage, name_of(i), module));
      functions.back()->setDoesNotThrow();
      // Without this, spilled vectors straddle cache lines.
      functions.back()->addFnAttr(llvm::Attribute::getWithStackAlignment(context, llvm::Align(64)));
      functions.back()->addFnAttr("min-legal-vector-width", "512");
    }
    for (std::size_t i = 0; i < functions.size(); ++i) {
      lower(expand_lanes(source.functions[i], width_), *functions[i], functions);
    }
    auto object = checked(llvm::orc::SimpleCompiler(*machine)(module));

    jit_ = checked(llvm::orc::LLJITBuilder()
                       .setJITTargetMachineBuilder(std::move(target))
                       .setPlatformSetUp(llvm::orc::setUpInactivePlatform)
                       .create());
    llvm::cantFail(jit_->addObjectFile(std::move(object)));
    for (std::size_t i = 0; i < functions.size(); ++i)
      entries_.push_back(checked(jit_->lookup(name_of(i))).toPtr<Entry>());
  }

  void run(int function, double* const* buffers) const override { entries_[function](buffers); }

  [[nodiscard]] int vector_width() const override { return width_; }

 private:
  using Entry = void (*)(double* const* buffers);

  static std::string name_of(std::size_t function) { return "function" + std::to_string(function); }

  std::unique_ptr<llvm::orc::LLJIT> jit_;
  std::vector<Entry> entries_;
  int width_ = 1;
};

}  // namespace

std::unique_ptr<Executable> compile(const ir::Module& module, const std::string& cpu) {
  return std::make_unique<NativeCode>(module, cpu);
}

int vector_width_of(const std::string& cpu) {
  return width_of(*checked(describe_target(cpu).createTargetMachine())->getMCSubtargetInfo());
}

void check_processor(const std::string& cpu) {
  const auto host = checked(describe_target("").createTargetMachine());
  const llvm::MCSubtargetInfo& here = *host->getMCSubtargetInfo();
  if (!here.isCPUStringValid(cpu))
    throw std::invalid_argument("'" + cpu + "' is not a processor of this machine's family");
  const std::unique_ptr<llvm::MCSubtargetInfo> wanted(
      host->getTarget().createMCSubtargetInfo(host->getTargetTriple().str(), cpu, ""));
  if (here.getTargetTriple().isX86() && !wanted->checkFeatures("+avx2,+fma")) {
    throw std::invalid_argument("'" + cpu + "' lacks AVX2 and FMA; the oldest processor is x86-64-v3");
  }
  std::set<std::string> lacking;
  for (const auto& [feature, present] : llvm::sys::getHostCPUFeatures()) {
    if (!present && wanted->checkFeatures("+" + feature.str())) lacking.insert(feature.str());
  }
  if (!lacking.empty()) {
    throw std::invalid_argument("this machine cannot run code for '" + cpu + "': it lacks " +
                                llvm::join(lacking, ", "));
  }
}

}  // namespace orrery::backend
