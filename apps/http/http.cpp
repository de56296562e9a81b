#include "apps/http/http.h"

#include <sys/resource.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <tuple>
#include <vector>

#include "apps/http/connection.h"
#include "include/hyperclr/errors.h"
#include "include/hyperclr/messages.h"

namespace hyperclr {
namespace {

using namespace serve;

// Connections past the limit are told so while these last, and are then closed unanswered.
constexpr size_t kSpareConnections = 32;
constexpr size_t kOtherFiles = 32;  // so that a reload can always open the run

std::optional<asio::ip::address> parse_address(const std::string& host) {
  if (beast::iequals(host, "localhost")) return asio::ip::address_v4::loopback();
  Error error;
  const auto address = asio::ip::make_address(host, error);
  return error ? std::nullopt : std::optional(address);
}

HttpLimits within_file_limit(HttpLimits limits) {
  constexpr size_t kReserved = kSpareConnections + kOtherFiles;
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  const size_t room = std::max<size_t>(files.rlim_cur, kReserved + 1) - kReserved;
  limits.connections = std::min(limits.connections, room);
  return limits;
}

}  // namespace

bool is_loopback(const std::string& host) {
  const auto address = parse_address(host);
  return address && address->is_loopback();
}

// Any thread runs any connection's next step, and each connection has a strand of its own.
class HttpServer::Listener {
 public:
  Listener(const std::string& host, uint16_t port, HttpHandler& handler, const HttpLimits& asked)
      : limits(within_file_limit(asked)), handler_(handler) {
    const auto address = parse_address(host);
    if (!address) {
      throw UsageError(fmt::format(
          "{} is not an IP address; give one, such as 127.0.0.1 or 0.0.0.0", excerpt(host)));
    }
    try {
      acceptor_ = Acceptor(strand_, {*address, port});
    } catch (const boost::system::system_error& error) {
      throw std::runtime_error(
          fmt::format("cannot listen on port {} of {}: {}; choose another "
                      "--port or --host",
                      port, address->to_string(), error.code().message()));
    }
    acceptor_.non_blocking(true);
    // Otherwise accept() would block after a client that has already gone.
    acceptor_.set_option(Acceptor::enable_connection_aborted(true));
    endpoint = acceptor_.local_endpoint();
    wait();
  }

  // The threads end when no connection is left.
  ~Listener() {  // NOLINT(bugprone-exception-escape): only with no memory left to post in
    asio::post(strand_, [this] { stop(); });
    threads_.clear();
  }

  void add_thread() {
    threads_.emplace_back([this] {
      while (!context_.stopped()) {
        try {
          context_.run();
        } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): only its connection ends
        }
      }
    });
  }

  const HttpLimits limits;
  Tcp::endpoint endpoint;

 private:
  using Acceptor = asio::basic_socket_acceptor<Tcp, Strand>;

  void wait() {
    acceptor_.async_wait(Acceptor::wait_read, [this](Error) { accept(); });
  }

  void accept() {
    if (!acceptor_.is_open()) return;
    if (accept_all() == asio::error::would_block) return wait();
    // The system is short of files or memory, and trying again at once would spin.
    pause_.expires_after(std::chrono::milliseconds(10));
    pause_.async_wait([this](Error) { accept(); });
  }

  Error accept_all() {
    for (;;) {
      Socket socket(asio::make_strand(context_));
      Error error;
      if (acceptor_.accept(socket, error)) return error;
      if (!socket.set_option(Tcp::no_delay(true), error)) open(std::move(socket));
    }
  }

  void open(Socket socket) {
    const std::shared_ptr<Connection> connection(
        new Connection(std::move(socket), handler_, limits), [this](Connection* ended) {
          forget(ended);
          delete ended;
        });
    const size_t count = remember(connection);
    if (count <= limits.connections) {
      connection->start();
    } else if (count <= limits.connections + kSpareConnections) {
      connection->turn_away({HttpStatus::unavailable,
                             fmt::format("{} connections are open, which is the limit; try again",
                                         limits.connections)});
    }
  }

  size_t remember(const std::shared_ptr<Connection>& connection) {
    const std::scoped_lock lock(mutex_);
    connections_[connection.get()] = connection;
    handler_.connections_changed(connections_.size());
    return connections_.size();
  }

  void forget(Connection* connection) {
    const std::scoped_lock lock(mutex_);
    connections_.erase(connection);
    handler_.connections_changed(connections_.size());
  }

  void stop() {
    std::ignore = accept_all();  // these clients may already have sent a request
    acceptor_.close();
    std::unique_lock lock(mutex_);
    const auto connections = connections_;
    lock.unlock();
    for (const auto& [key, weak] : connections) {
      if (const auto connection = weak.lock()) connection->stop();
    }
  }

  HttpHandler& handler_;
  std::mutex mutex_;
  std::map<Connection*, std::weak_ptr<Connection>> connections_;
  asio::io_context context_;
  Strand strand_ = asio::make_strand(context_);
  Acceptor acceptor_{strand_};
  asio::steady_timer pause_{strand_};
  std::vector<std::jthread> threads_;
};

HttpServer::HttpServer(const std::string& host, uint16_t port, int threads, HttpHandler& handler,
                       const HttpLimits& limits)
    : listener_(std::make_unique<Listener>(host, port, handler, limits)) {
  for (int thread = 0; thread < threads; ++thread) listener_->add_thread();
}

HttpServer::~HttpServer() = default;

uint16_t HttpServer::port() const { return listener_->endpoint.port(); }

std::string HttpServer::url() const {
  const auto address = listener_->endpoint.address();
  const std::string host = address.to_string();
  return fmt::format("http://{}:{}", address.is_v6() ? '[' + host + ']' : host, port());
}

size_t HttpServer::most_connections() const { return listener_->limits.connections; }

}  // namespace hyperclr
