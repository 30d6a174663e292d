"""The pages. Each lays out widgets and calls the library."""
