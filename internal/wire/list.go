package wire

// List is one page of a collection.
type List[T any] struct {
	Items []T `json:"items" validate:"required"`
	// Send it as cursor to get the next page. Null on the last page.
	NextCursor *string `json:"next_cursor" validate:"required" extensions:"x-nullable"`
} // @name List

// Page asks for part of a collection.
type Page struct {
	// Cursor is the NextCursor of the page before, or empty for the first.
	Cursor string
	Limit  int
}
