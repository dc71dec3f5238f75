#include "runner/executor.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <queue>
#include <thread>

#include "runner/parallel.hpp"

namespace t2::runner {
namespace {

constexpr double kSecondsBetweenReports = 0.25;

}  // namespace

/// One evaluation in progress. The earliest ready operation goes first, which keeps few ciphertexts alive.
class Executor::Run {
 public:
  Run(const Executor& executor, const Inputs& inputs, const std::function<void(size_t)>& report)
      : executor_(executor),
        operations_(executor.circuit_.operations),
        inputs_(inputs),
        report_(report),
        wires_(operations_.size()) {
    for (uint32_t i = 0; i < operations_.size(); ++i) {
      waiting_for_.push_back(operations_[i].args.size());
      uses_left_.push_back(executor.users_[i].size());
      if (operations_[i].args.empty() && operations_[i].primitive != Primitive::Barrier) ready_.push(i);
    }
    for (const uint32_t output : executor.circuit_.outputs) ++uses_left_[output];
    find_barrier();
    pass_barriers();
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return is_over() || (!ready_.empty() && ready_.top() < barrier_); });
      if (is_over()) return;
      const uint32_t index = ready_.top();
      ready_.pop();
      const Operation& operation = operations_[index];
      std::vector<Ciphertext> operands;
      operands.reserve(operation.args.size());
      for (const uint32_t arg : operation.args)
        operands.push_back(--uses_left_[arg] == 0 ? std::move(wires_[arg]) : wires_[arg]);

      lock.unlock();
      try {
        Ciphertext result = operation.primitive == Primitive::Input ? inputs_(static_cast<size_t>(operation.with))
                                                                    : executor_.apply(index, std::move(operands));
        if (operation.bound) result = executor_.evaluator_.bounded(std::move(result), *operation.bound);
        if (executor_.is_rotated_often(index)) result = executor_.evaluator_.hoisted(std::move(result));
        lock.lock();
        finish(index, std::move(result));
      } catch (...) {
        if (!lock) lock.lock();
        failure_ = std::current_exception();
      }
      changed_.notify_all();
    }
  }

  Evaluation result() {
    if (failure_) std::rethrow_exception(failure_);
    evaluation_.seconds = stopwatch_.seconds();
    for (const uint32_t output : executor_.circuit_.outputs) evaluation_.outputs.push_back(wires_[output]);
    return std::move(evaluation_);
  }

 private:
  bool is_over() const { return failure_ || finished_ == operations_.size(); }

  void finish(uint32_t index, Ciphertext result) {
    if (uses_left_[index] > 0) wires_[index] = std::move(result);
    for (const uint32_t user : executor_.users_[index]) {
      if (--waiting_for_[user] == 0) ready_.push(user);
    }
    ++finished_;
    pass_barriers();
    if (stopwatch_.seconds() > next_report_) {
      next_report_ = stopwatch_.seconds() + kSecondsBetweenReports;
      report_(finished_);
    }
  }

  void find_barrier() {
    barrier_ = finished_;
    while (barrier_ < operations_.size() && operations_[barrier_].primitive != Primitive::Barrier) ++barrier_;
  }

  void pass_barriers() {
    while (finished_ == barrier_ && !is_over()) {
      evaluation_.barriers.push_back(stopwatch_.seconds());
      ++finished_;
      find_barrier();
    }
  }

  const Executor& executor_;
  const std::vector<Operation>& operations_;
  const Inputs& inputs_;
  const std::function<void(size_t)>& report_;
  Stopwatch stopwatch_;
  double next_report_ = kSecondsBetweenReports;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Ciphertext> wires_;
  std::vector<size_t> waiting_for_;
  std::vector<size_t> uses_left_;
  std::priority_queue<uint32_t, std::vector<uint32_t>, std::greater<>> ready_;
  size_t finished_ = 0;
  /// The index of the next barrier. No operation from there on may start yet.
  size_t barrier_ = 0;
  std::exception_ptr failure_;
  Evaluation evaluation_;
};

Executor::Executor(const Circuit& circuit, const Evaluator& evaluator, const EncryptionKey* encryption_key,
                   const Job& job)
    : circuit_(circuit),
      evaluator_(evaluator),
      encryption_key_(encryption_key),
      scheme_(job.parameters.scheme),
      prepared_(circuit.operations.size()),
      users_(circuit.operations.size()) {
  // By each use of a constant that there is room for, the operations that share its plaintext.
  std::map<std::tuple<int64_t, Primitive, Position>, std::vector<uint32_t>> uses;
  std::vector<const std::vector<uint32_t>*> to_encode;
  size_t bytes = 0;
  for (uint32_t i = 0; i < circuit.operations.size(); ++i) {
    const Operation& operation = circuit.operations[i];
    for (const uint32_t arg : operation.args) users_.at(arg).push_back(i);
    if (operation.primitive != Primitive::AddPlain && operation.primitive != Primitive::MultiplyPlain) continue;
    std::vector<uint32_t>& sharers = uses[{operation.with, operation.primitive, plaintext_position(operation)}];
    if (sharers.empty() && bytes >= job.prepared_bytes) {
      ++unprepared_constants_;
      continue;
    }
    if (sharers.empty()) {
      to_encode.push_back(&sharers);
      bytes += sizeof(uint64_t) * job.parameters.ring_degree * (operation.position.level + 1);
    }
    sharers.push_back(i);
  }
  in_parallel(to_encode.size(), job.threads, [&](size_t use) {
    const Plaintext plaintext = encode(circuit.operations[to_encode[use]->front()]);
    for (const uint32_t sharer : *to_encode[use]) prepared_[sharer] = plaintext;
  });
}

Evaluation Executor::run(const Inputs& inputs, size_t threads, const std::function<void(size_t)>& report) const {
  Run run(*this, inputs, report);
  {
    std::vector<std::jthread> helpers;
    for (size_t i = 1; i < threads; ++i) helpers.emplace_back([&] { run.work(); });
    run.work();
  }
  return run.result();
}

bool Executor::is_rotated_often(size_t index) const {
  const auto rotates = [&](uint32_t user) { return circuit_.operations[user].primitive == Primitive::Rotate; };
  return std::ranges::count_if(users_[index], rotates) > 1;
}

Position Executor::plaintext_position(const Operation& operation) const {
  Position position = operation.position;
  if (operation.primitive == Primitive::MultiplyPlain) {
    position.scale =
        scheme_ == Scheme::Ckks ? position.scale / circuit_.operations.at(operation.args.at(0)).position.scale : 1;
  }
  return position;
}

Plaintext Executor::encode(const Operation& operation) const {
  return evaluator_.encode(circuit_.constants.at(static_cast<size_t>(operation.with)).stretched(),
                           operation.primitive == Primitive::AddPlain ? PlainUse::Add : PlainUse::Multiply,
                           plaintext_position(operation));
}

/// An adapter tells `linear` from `bootstrap` by the table, so the table must agree with the operation's name.
const Combination& Executor::combination(const Operation& operation, const std::string& name, bool has_table) const {
  const Combination& found = circuit_.combinations.at(static_cast<size_t>(operation.with));
  if (found.table.empty() == has_table)
    throw std::runtime_error("'" + name + (has_table ? "' needs a table" : "' takes no table"));
  return found;
}

Ciphertext Executor::apply(size_t index, std::vector<Ciphertext> operands) const {
  const Operation& operation = circuit_.operations[index];
  const Position to = operation.position;
  const auto plaintext = [&] { return prepared_[index] ? prepared_[index] : encode(operation); };
  const auto a = [&] { return std::move(operands.at(0)); };
  switch (operation.primitive) {
    case Primitive::Zero:
      if (scheme_ == Scheme::Cggi) throw std::runtime_error("this scheme has no 'zero'");
      return encryption_key_->encrypt({{{0}}});
    case Primitive::Add: return evaluator_.add(a(), operands.at(1));
    case Primitive::Subtract: return evaluator_.subtract(a(), operands.at(1));
    case Primitive::Negate: return evaluator_.negate(a());
    case Primitive::Multiply: return evaluator_.multiply(a(), operands.at(1), to);
    case Primitive::Square: return evaluator_.square(a(), to);
    case Primitive::AddPlain: return evaluator_.add_plain(a(), plaintext());
    case Primitive::MultiplyPlain: return evaluator_.multiply_plain(a(), plaintext(), to);
    case Primitive::Rotate: return evaluator_.rotate(a(), static_cast<int>(operation.with));
    case Primitive::Relinearise: return evaluator_.relinearise(a());
    case Primitive::Rescale: return evaluator_.rescale(a(), to);
    case Primitive::DropLevel: return evaluator_.drop_level(a(), to);
    case Primitive::Upscale: return evaluator_.upscale(a(), operation.with, to);
    case Primitive::Refresh: return evaluator_.refresh(a());
    case Primitive::Flood: return encryption_key_->flood(a(), operation.with);
    case Primitive::Linear: return evaluator_.combine(operands, combination(operation, "linear", false));
    case Primitive::Bootstrap: return evaluator_.combine(operands, combination(operation, "bootstrap", true));
    case Primitive::BlindRotate:
      return evaluator_.blind_rotate(operands, combination(operation, "blind_rotate", false));
    case Primitive::Extract: return evaluator_.extract(a(), combination(operation, "extract", true));
    case Primitive::Input:
    case Primitive::Barrier: break;
  }
  throw std::runtime_error("'input' and 'barrier' take no operands");
}

}  // namespace t2::runner
