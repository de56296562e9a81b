// The endpoints of hyperclr_serve, as docs/serving.md describes them.
#pragma once

#include "apps/http/access.h"
#include "apps/http/statistics.h"

namespace hyperclr {

class Service final : public HttpHandler {
 public:
  using ReadStock = std::function<Stock()>;

  // Loads the run and the stock.
  Service(std::filesystem::path folder, ReadStock read_stock, Access access, Note note);

  // Loads both again, while requests go on. If that throws, the old ones stay in use.
  void reload();

  void admit(const HttpRequest& head) override;
  HttpResponse answer(const HttpRequest& request) override;
  HttpResponse refuse(std::string_view path, const HttpError& error) override;
  void connections_changed(size_t open) override { statistics_.set_connections(open); }

 private:
  void load();
  std::shared_ptr<const Recommender> current() const;
  HttpResponse route(const HttpRequest& request);

  std::filesystem::path folder_;
  ReadStock read_stock_;
  Access access_;
  Note note_;
  Statistics statistics_;
  mutable std::mutex mutex_;
  std::shared_ptr<const Recommender> recommender_;
};

}  // namespace hyperclr
