"""The filters, the trees and the controls."""
