#include "server.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <cstdio>
#include <random>

#include "routes.hpp"

namespace orrery::studio {
namespace {

using httplib::Request;
using httplib::Response;

constexpr const char* kLoopback = "127.0.0.1";
/// The browser keeps unsaved edits by port, so the same one is worth trying each time.
constexpr int kUsualPort = 8742;
constexpr std::size_t kConnections = 32;

std::string new_token() {
  std::random_device entropy;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", entropy(), entropy(), entropy(), entropy());
}

/// Takes as long wherever they differ.
bool starts_with_secret(std::string_view text, std::string_view secret) {
  if (text.size() < secret.size()) return false;
  unsigned difference = 0;
  for (std::size_t i = 0; i < secret.size(); ++i)
    difference |= static_cast<unsigned char>(text[i] ^ secret[i]);
  return difference == 0;
}

/// Browsers leave out HTTP's own port.
std::string with_port(const std::string& address) {
  const std::size_t last = address.find_last_not_of("0123456789");
  return last != std::string::npos && address[last] == ':' ? address : address + ":80";
}

/// Why the request is not from the studio's own page, or nothing if it is.
std::string_view objection_to(const Request& request, int port, const std::string& root) {
  const std::string host = with_port(request.get_header_value("Host"));
  if (host != fmt::format("{}:{}", kLoopback, port) && host != fmt::format("localhost:{}", port)) {
    return "The studio does not answer to this host name.";
  }
  if (request.has_header("Origin") && with_port(request.get_header_value("Origin")) != "http://" + host) {
    return "The studio does not answer to other sites.";
  }
  if (!starts_with_secret(request.path, root)) return "Open the whole address that 'orrery studio' printed.";
  return {};
}

void reply(Response& response, const Reply& content, int status) {
  response.status = status;
  response.set_content(content.body, content.type + "; charset=utf-8");
  if (!content.version.empty()) response.set_header("Version", content.version);
}

int bind(httplib::Server& server, std::optional<int> wanted) {
  // By default the library would share its port with another studio.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof(yes));
  });
  const int port = wanted.value_or(kUsualPort);
  if (port != 0 && server.bind_to_port(kLoopback, port)) return port;
  const int any = wanted.value_or(0) == 0 ? server.bind_to_any_port(kLoopback) : -1;
  if (any < 0)
    throw std::runtime_error(fmt::format("cannot listen on port {}; choose another with --port", port));
  return any;
}

}  // namespace

void serve(Folder& folder, const std::string& file, const std::string& device, std::optional<int> port) {
  httplib::Server server;
  server.new_task_queue = [] { return new httplib::ThreadPool(kConnections); };
  server.set_tcp_nodelay(true).set_keep_alive_max_count(100000).set_payload_max_length(
      2 * Folder::kLargestProgram);
  server.set_default_headers(
      {{"Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: "
        "blob:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"},
       {"X-Content-Type-Options", "nosniff"},
       {"Referrer-Policy", "same-origin"},
       {"Cache-Control", "no-store"}});
  const int bound = bind(server, port);
  const std::string root = '/' + new_token() + '/';

  server.set_pre_routing_handler([&](const Request& request, Response& response) {
    // On loopback, compressing takes far longer than sending, and the library has no switch for it.
    const_cast<Request&>(request).headers.erase("Accept-Encoding");
    const std::string_view objection = objection_to(request, bound, root);
    if (objection.empty()) return httplib::Server::HandlerResponse::Unhandled;
    reply(response, {std::string(objection)}, 403);
    response.set_header("Connection", "close");
    return httplib::Server::HandlerResponse::Handled;
  });

  // It has a thread that never ends, so it is never destroyed.
  Routes& routes = *new Routes(folder, file, device);
  const auto handle = [&](const Request& request, Response& response) {
    try {
      const Call call{request.method + ' ' + request.path.substr(root.size()),
                      {request.params.begin(), request.params.end()},
                      request.body};
      reply(response, routes.answer(call), 200);
    } catch (const Refusal& refusal) {
      reply(response, {refusal.what()}, refusal.status);
    } catch (const std::exception& fault) {
      reply(response, {fault.what()}, 400);
    }
  };
  server.Get(".*", handle).Post(".*", handle);

  fmt::print("Orrery's studio is working in {}\nOpen http://{}:{}{}\nCtrl-C ends it.\n",
             folder.root().string(), kLoopback, bound, root);
  std::fflush(stdout);
  server.listen_after_bind();
  throw std::runtime_error("the server has stopped listening");
}

}  // namespace orrery::studio
