# `Rscript write.R` wrote the files beside it, under R 4.2.2.
frame <- read.csv("../../small_cohort.csv", row.names = 1, stringsAsFactors = TRUE)
x <- as.matrix(frame[1:5])
y <- frame$group
saveRDS(frame, "frame.rds")
saveRDS(frame, "plain.rds", compress = FALSE, version = 2)
helper <- function(values) log(values)
save(helper, x, y, file = "apart.RData", compress = "xz")
study <- list(x = x, y = y)
save(study, file = "list.RData", compress = "bzip2")
saveRDS(data.frame(group = y, genes = I(x)), "matrix_column.rds")
genes <- t(x)
about <- frame[12:1, "group", drop = FALSE]
save(genes, about, file = "genes_in_rows.rda")
frame$count <- c(NA, 1:11)
frame$smokes <- c(TRUE, NA, rep(FALSE, 10))
frame$site <- factor(c(NA, "c", rep(c("a", "b"), 5)))
frame$note <- c(NA, rep("fine", 11))
saveRDS(frame, "gaps.rds")
dose <- 1:3
save(dose, file = "vector.rda")
