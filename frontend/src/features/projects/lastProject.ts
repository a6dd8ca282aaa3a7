const key = (user: string) => `modelyard-project-${user}`;

export function lastProject(user: string): string | null {
  return localStorage.getItem(key(user));
}

export function rememberProject(user: string, project: string): void {
  localStorage.setItem(key(user), project);
}
