// One client's connection. Beast is slow to compile, so only http.cpp includes this.
#pragma once

// Asio 1.18 uses std::exchange without including its header.
// clang-format off
#include <utility>
#include <boost/asio/io_context.hpp>
// clang-format on
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/basic_stream.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http.hpp>
#include <fmt/core.h>

#include <memory>

#include "apps/http/http.h"

namespace hyperclr::serve {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;

using Tcp = asio::ip::tcp;
using Strand = asio::strand<asio::io_context::executor_type>;
using Stream = beast::basic_stream<Tcp, Strand>;
using Socket = Stream::socket_type;
using Parser = http::request_parser<http::string_body>;
using Error = beast::error_code;

// Goes round wait, read_header, read_body and respond. Each step's completion holds the connection
// alive, so it closes when a step starts no other. A waiting connection costs no thread.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Socket socket, HttpHandler& handler, const HttpLimits& limits)
      : stream_(std::move(socket)), handler_(handler), limits_(limits) {}

  void start() {
    post([this] { wait(); });
  }

  void turn_away(const HttpError& error) {
    post([this, error] { refuse(error); });
  }

  // Closes the connection, after the response to any request that has begun to arrive.
  void stop() {
    post([this] {
      stopping_ = true;
      if (waiting_) stream_.cancel();
    });
  }

 private:
  static constexpr size_t kFirstRead = 2048;
  static constexpr size_t kBufferBytes = 64 << 10;  // also bounds a chunk's header
  static constexpr std::chrono::seconds kLinger{1};

  template <class Step>
  void post(const Step& step) {
    asio::post(stream_.get_executor(), [self = shared_from_this(), step] { step(); });
  }

  auto then(void (Connection::*step)(Error, size_t)) {
    return beast::bind_front_handler(step, shared_from_this());
  }

  void wait() {
    parser_.reset();
    std::string().swap(response_.body());  // an idle connection holds little memory
    if (buffer_.size() > 0) return read_header();
    waiting_ = true;
    stream_.expires_after(limits_.idle);
    stream_.async_read_some(buffer_.prepare(kFirstRead), then(&Connection::on_first_bytes));
  }

  void on_first_bytes(Error error, size_t bytes) {
    waiting_ = false;
    buffer_.commit(bytes);
    const bool stopped = error == asio::error::operation_aborted;
    if (!error || (stopped && stream_.socket().available(error) > 0)) read_header();
  }

  void read_header() {
    parser_ = std::make_unique<Parser>();
    parser_->header_limit(limits_.header_bytes);
    parser_->body_limit(limits_.body_bytes);
    stream_.expires_after(limits_.transfer);
    http::async_read_header(stream_, buffer_, *parser_, then(&Connection::on_header));
  }

  void on_header(Error error, size_t) {
    static constexpr std::string_view kContinue = "HTTP/1.1 100 Continue\r\n\r\n";
    if (error) return on_unreadable(error);
    try {
      handler_.admit(request());
    } catch (const HttpError& refusal) {
      return refuse(refusal);
    }
    if (!beast::iequals(parser_->get()[http::field::expect], "100-continue")) {
      return read_body({}, 0);
    }
    asio::async_write(stream_, asio::buffer(kContinue), then(&Connection::read_body));
  }

  void read_body(Error error, size_t) {
    if (!error) http::async_read(stream_, buffer_, *parser_, then(&Connection::on_body));
  }

  void on_body(Error error, size_t) {
    if (error) return on_unreadable(error);
    respond(handler_.answer(request()), parser_->keep_alive() && !stopping_);
  }

  // A deadline or a lost peer leaves nobody to answer.
  void on_unreadable(Error error) {
    if (error == http::error::body_limit) {
      refuse({HttpStatus::body_too_large,
              fmt::format("the body is over {} bytes; send fewer ids", limits_.body_bytes)});
    } else if (error == http::error::header_limit) {
      refuse({HttpStatus::header_too_large,
              fmt::format("the header is over {} bytes; shorten it", limits_.header_bytes)});
    } else if (error.category() == make_error_code(http::error::bad_method).category()) {
      refuse({HttpStatus::bad_request, "the request is not valid HTTP/1.1: " + error.message()});
    }
  }

  HttpRequest request() const {
    const auto& message = parser_->get();
    const std::string_view target = message.target();
    return {.method = message.method_string(),
            .path = target.substr(0, target.find('?')),
            .host = message[http::field::host],
            .authorization = message[http::field::authorization],
            .origin = message[http::field::origin],
            .fetch_site = message["Sec-Fetch-Site"],
            .body = message.body()};
  }

  void refuse(const HttpError& error) {
    respond(handler_.refuse(parser_ ? request().path : "", error), /*keep_alive=*/false);
  }

  void respond(HttpResponse answer, bool keep_alive) {
    response_ = {static_cast<http::status>(answer.status), parser_ ? parser_->get().version() : 11};
    response_.set(http::field::content_type, answer.content_type);
    response_.set("X-Content-Type-Options", "nosniff");
    if (answer.allow != nullptr) response_.set(http::field::allow, answer.allow);
    if (answer.status == HttpStatus::unauthorized) {
      response_.set(http::field::www_authenticate, "Bearer");
    }
    response_.keep_alive(keep_alive);
    response_.content_length(answer.body.size());
    if (!parser_ || parser_->get().method() != http::verb::head) {
      response_.body() = std::move(answer.body);
    }
    stream_.expires_after(limits_.transfer);
    http::async_write(stream_, response_, then(&Connection::on_written));
  }

  void on_written(Error error, size_t) {
    if (error) return;
    if (response_.keep_alive()) {
      wait();
      if (stopping_ && waiting_) stream_.cancel();
      return;
    }
    if (stream_.socket().shutdown(Socket::shutdown_send, error)) return;
    stream_.expires_after(kLinger);
    discard_input({}, 0);
  }

  // Closing a socket with unread input resets it, and the client may then lose the response.
  void discard_input(Error error, size_t) {
    buffer_.clear();
    if (error) return;
    stream_.async_read_some(buffer_.prepare(kFirstRead), then(&Connection::discard_input));
  }

  Stream stream_;
  HttpHandler& handler_;
  const HttpLimits& limits_;
  beast::flat_buffer buffer_{kBufferBytes};
  std::unique_ptr<Parser> parser_;  // null between requests
  http::response<http::string_body> response_;
  bool waiting_ = false;
  bool stopping_ = false;
};

}  // namespace hyperclr::serve
