// The endpoints of hyperclr_serve, as docs/serving.md describes them.
#pragma once

#include "apps/http/access.h"
#include "apps/http/statistics.h"

namespace hyperclr {

class Service final : public HttpHandler {
 public:
  // Loads the run, and the files of candidates and exclusions.
  Service(const std::filesystem::path& folder, LoadOptions options, Access access, Note note);

  // Loads them again, while requests go on. If that throws, the old ones stay in use.
  void reload();

  void admit(const HttpRequest& head) override;
  HttpResponse answer(const HttpRequest& request) override;
  HttpResponse refuse(std::string_view path, const HttpError& error) override;
  void connections_changed(size_t open) override { statistics_.set_connections(open); }

 private:
  void serve(TrainedModel model);
  TrainedModel current() const;
  HttpResponse route(const HttpRequest& request);

  Access access_;
  Monitor monitor_;
  Statistics statistics_;
  mutable std::mutex mutex_;
  TrainedModel model_{nullptr};
};

}  // namespace hyperclr
