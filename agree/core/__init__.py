"""The types that every other folder uses: `Study`, `Measure`, `Counts`, results, settings, notices and errors."""
