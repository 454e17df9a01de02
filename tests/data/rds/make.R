# Writes the files that test_rds.py reads. Run it in this folder. It needs haven and tibble.
library(haven)

# As bit64 keeps them: 3e9, NA and -2.
integer64 <- structure(
  readBin(writeBin(c(-1294967296L, 0L, 0L, NA, -2L, -1L), raw()), "double", 3),
  class = "integer64"
)
d <- data.frame(whole = 1:3, flag = c(TRUE, NA, FALSE), text = c("forêt", NA, "bog"))
d$big <- integer64
d$series <- ts(c(10, 20, 30), start = 2)
d$scaled <- scale(c(2, 4, 6))
d$named <- I(c(a = 1, b = 2, c = 3))
d$matrix <- cbind(low = 1:3, high = 4:6)
d$absent <- addNA(factor(c("b", NA, "a")))
d$grade <- ordered(c("high", "low", NA), c("low", "high"))
d$sorted <- sort(factor(c("b", "a", "c")))
d$minutes <- as.difftime(c(720, NA, 2160), units = "mins")
d$weeks <- as.difftime(1:3, units = "weeks")
d$day <- as.Date(c("1970-01-03", NA, "9999-12-31"))
d$moment <- as.POSIXct(c("1970-01-02 13:00", NA, NA), tz = "Europe/Berlin")
d$region <- labelled_spss(c(5, 9, 2), c(South = 2, North = 5, Refused = 9), 9, label = "Home region")
d$age <- labelled_spss(c(30, 998, 41), na_range = c(990, Inf))
d$sex <- labelled(c("m", "f", "m"), c(Male = "m", Female = "f"))
d$reason <- labelled(c(1, tagged_na("a"), 2), c(Cost = 1, Time = 2, Skipped = tagged_na("a")))
d$nested <- list(1, 2:3, "a")
saveRDS(d, "columns.rds")

faulty <- tibble::tibble(
  x = 1:3, x = 4:6, day = as.Date(c(1, 2, Inf)), y = c(1.5, 2, 3), .name_repair = "minimal"
)
saveRDS(faulty, "faulty.rds", version = 2)
saveRDS(list(x = 1:3), "list.rds")
