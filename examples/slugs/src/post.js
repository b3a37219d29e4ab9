export function linkTo(post) {
  return `/posts/${post.id}`;
}
