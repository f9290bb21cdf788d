import {
  to = ipam_pool.campus
  id = "campus"
}
