import { writeFileSync } from 'node:fs';
import { linkTo } from '../src/post.js';

const posts = [
  { id: 1, title: 'Hello, world' },
  { id: 2, title: 'Crème brûlée' },
];

writeFileSync('sitemap.txt', posts.map((post) => `${linkTo(post)}\n`).join(''));
